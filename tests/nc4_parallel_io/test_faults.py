import json
import os
import re
import signal
import subprocess
import time

import pytest

from support.launch import command_line, finish, is_mpich, needs_root, run, start

NAME = "nc4_parallel_io"
LAYERS = ["netcdf", "hdf5", "mpiio"]
HIDDEN = "Open MPI hides this write's error, and the shim hides that the disk is full"
FLIPPED = r"field_.\[.,1,32,0\] was written as [-+.e\d]+ and read as [-+.e\d]+; rank 1 on"


def assert_wrong(done):
    (result,) = done.results
    assert done.status == 2
    assert result["status"] == "wrong"
    assert not result.get("metrics")
    assert done.records("end")[0]["result"] == "WRONG"
    return result["reason"]


def assert_stopped(done, folder, *words):
    assert done.status != 0
    for word in words:
        assert word in done.stderr
    assert not [end for end in done.records("end") if end["result"] != "INCOMPLETE"]
    assert not list(folder.glob("*.part"))


def assert_refused(done, words):
    assert done.status == 1
    assert done.stderr.count(f"{NAME}: ") == 1
    assert words in done.stderr
    assert not done.results


@pytest.mark.parametrize("layer", LAYERS)
def test_one_bit_flipped_on_the_way_to_disk_is_wrong(nc4, layer):
    reason = assert_wrong(nc4(layer=layer, env={"DISK_FAULT": "flip", "DISK_RANK": 1}))
    assert re.match(FLIPPED, reason)


@pytest.mark.parametrize("case", [{"layer": "posix"}, {"files": "per-rank"}])
def test_a_flipped_bit_is_wrong_in_raw_and_in_own_files(nc4, case):
    reason = assert_wrong(nc4(**case, env={"DISK_FAULT": "flip", "DISK_RANK": 1}))
    assert re.match(FLIPPED, reason)


def test_an_error_that_only_write_back_reports_stops_the_run(nc4, folder):
    done = nc4(grid="2x256x256", env={"DISK_FAULT": "broken_write_back", "DISK_RANK": 1})
    assert_stopped(done, folder, "sync_file_range failed", "Input/output error", "rank 1 on")


def test_so_does_one_in_reserving_the_file_s_blocks(nc4, folder):
    (sound,) = nc4(grid="2x256x256").results
    done = nc4(grid="2x256x256", env={"DISK_FAULT": "broken_reserve", "DISK_RANK": 0})
    if sound["details"]["filesystem"] not in ("ext4", "xfs"):
        pytest.skip("needs ext4 or XFS")
    assert_stopped(done, folder, "fallocate failed", "Input/output error")


@pytest.mark.parametrize("rank", [0, 1])
def test_an_error_on_one_rank_leaves_no_rank_s_own_file(nc4, folder, rank):
    done = nc4(files="per-rank", env={"DISK_FAULT": "broken", "DISK_RANK": rank})
    assert_stopped(done, folder, "Input/output error", f"rank {rank} on")


@pytest.mark.parametrize("layout", ["source", "tuned"])
def test_writes_that_the_disk_drops_are_wrong(nc4, layout):
    fault = {"DISK_FAULT": "lose", "DISK_RANK": 0}
    assert_wrong(nc4(layout=layout, chunks="slab", env=fault))


def test_a_fault_in_one_sample_of_many_is_wrong(nc4):
    assert_wrong(nc4(samples=3, env={"DISK_FAULT": "flip", "DISK_FILE": "-2.part"}))


# The warm-up makes gets 1 and 2, the timed read 3 to 6, and the checked one 7 to 10.
@pytest.mark.parametrize("get", [3, 4, 6, 8])
def test_a_get_that_moves_nothing_is_wrong(nc4, get):
    assert_wrong(nc4(env={"GET_SKIP": get}))


@pytest.mark.parametrize("get", [6, 7, 10])
def test_a_changed_value_in_the_last_timed_get_or_any_checked_one_is_wrong(nc4, get):
    assert_wrong(nc4(env={"GET_CHANGE": get}))


def test_a_changed_value_in_an_analysis_is_wrong(nc4):
    case = {"workload": "analysis", "access": "collective", "chunks": "step"}
    assert_wrong(nc4(**case, env={"GET_CHANGE": 7}))


def test_keep_leaves_the_wrong_file_as_evidence(nc4, folder):
    done = nc4(keep=True, samples=3, env={"DISK_FAULT": "flip"})
    assert_wrong(done)
    assert [str(file) for file in folder.iterdir()] == [done.results[0]["details"]["file"]]


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("access", ["independent", "collective"])
def test_a_disk_that_fills_under_one_rank_is_named(nc4, folder, layer, access):
    if (layer, access) == ("mpiio", "collective") and not is_mpich():
        pytest.skip(HIDDEN)
    done = nc4(layer=layer, access=access, env={"DISK_FAULT": "full", "DISK_RANK": 0})
    assert_stopped(done, folder, "the disk is full", f"layer={layer}")


@pytest.mark.parametrize(
    ("fault", "words"),
    [("quota", "quota"), ("broken", "Input/output error"), ("full_at_sync", "the disk is full")],
)
def test_other_disk_errors_are_named_with_their_rank(nc4, folder, fault, words):
    assert_stopped(nc4(env={"DISK_FAULT": fault, "DISK_RANK": 1}), folder, words, "rank 1 on")


@pytest.mark.parametrize(
    ("layer", "call"),
    [("netcdf", "nc_create_par"), ("hdf5", "H5Fcreate"), ("mpiio", "MPI_File_open")],
)
def test_a_file_that_cannot_be_created_is_named_by_call_and_directory(nc4, folder, layer, call):
    done = nc4(layer=layer, env={"DISK_FAULT": "quota_at_create"})
    assert_stopped(done, folder, f"{call} failed in {folder}")


@pytest.mark.skipif(not is_mpich(), reason=HIDDEN)
@pytest.mark.parametrize("rank", [0, 1])
def test_a_write_that_fails_in_a_metadata_flush_is_no_deadlock(nc4, folder, rank):
    done = nc4(env={"DISK_FAULT": "full_at_metadata", "DISK_RANK": rank})
    assert_stopped(done, folder, "the disk is full", f"rank {rank} on")


def test_a_call_that_hangs_on_a_full_disk_ends_before_the_timeout(nc4, folder):
    done = nc4(access="collective", env={"DISK_FAULT": "stuck_and_full", "DISK_RANK": 0})
    assert_stopped(done, folder, "the disk is full")


def test_the_result_file_keeps_the_cases_before_a_full_disk(nc4, tmp_path):
    fault = {"DISK_FAULT": "full", "DISK_FILE": "-2-1.part", "DISK_RANK": 1}
    assert nc4(cache="1,2,3", out=tmp_path / "out", env=fault).status != 0
    (file,) = (tmp_path / "out").iterdir()
    records = [json.loads(line) for line in file.read_text().splitlines()]
    assert [r["case"]["cache"] for r in records if r["record"] == "result"] == [2**20]


def on_a_mount(options, folder, command):
    """Runs a command with a private tmpfs on `folder`, and then lists what is left there."""
    if subprocess.run(["unshare", "-m", "true"], check=False).returncode != 0:
        pytest.skip("needs a mount namespace")
    script = 'mount -t tmpfs -o "$1" none "$0" || exit 77; shift; "$@"; s=$?; ls "$0"; exit $s'
    done = finish(start(["unshare", "-m", "sh", "-c", script, folder, options, *command]))
    if done.status == 77:
        pytest.skip("cannot mount a tmpfs")
    return done


@needs_root
@pytest.mark.parametrize(
    "case",
    [
        {},
        {"layout": "source", "access": "collective", "chunks": "halves"},
        {"workload": "analysis", "access": "collective", "chunks": "step"},
    ],
)
def test_a_disk_that_really_fills_is_named(flags, folder, case):
    if "workload" in case and not is_mpich():
        pytest.skip(HIDDEN)
    arguments = flags(grid="8x2x256x256", **case)
    command = command_line(NAME, *arguments, ranks=2, shims=["nc4_disk"], env={"DISK_FREE": 2**30})
    done = on_a_mount("size=2m", folder, command)
    assert_stopped(done, folder, "the disk is full")
    assert ".part" not in done.stdout


@needs_root
@pytest.mark.parametrize(
    ("upper", "source", "in_memory"),
    [("disk", "overlay", False), ("memory", "overlay", True), ("disk", "/dev/zram0", True)],
)
def test_memory_under_another_file_system_is_labelled(
    flags, folder, tmp_path, upper, source, in_memory
):
    if os.major(tmp_path.stat().st_dev) == 0:
        pytest.skip("needs a local disk")
    (tmp_path / "lower").mkdir()
    layers = (tmp_path if upper == "disk" else folder) / upper
    script = (
        'mkdir -p "$0/upper" "$0/work" && '
        'mount -t overlay -o "lowerdir=$1,upperdir=$0/upper,workdir=$0/work" "$2" "$3" || exit 77; '
        'shift 3; "$@"'
    )
    mount = ["sh", "-c", script, layers, tmp_path / "lower", source, folder]
    done = on_a_mount("size=64m", folder, [*mount, *command_line(NAME, *flags(), ranks=2)])
    assert done.status == 0
    assert ("in-memory" in done.stdout) == in_memory


@needs_root
def test_a_read_only_file_system_is_refused(flags, folder):
    done = on_a_mount("ro", folder, command_line(NAME, *flags(), ranks=2))
    assert_refused(done, "Read-only file system")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_a_directory_without_write_permission_is_refused(nc4, folder):
    folder.chmod(0o555)
    assert_refused(nc4(), "Permission denied")


def test_a_missing_directory_is_refused_and_not_made(nc4, folder):
    assert_refused(nc4(dir=folder / "missing"), "No such file or directory")
    assert not list(folder.iterdir())


def test_a_directory_that_ranks_do_not_share_is_refused(flags, tmp_path):
    own_folder = 'mkdir -p "$0/$$" && cd "$0/$$" && exec "$@"'
    command = command_line(NAME, *flags(dir="."), ranks=2)
    command[command.index("env") : command.index("env")] = ["sh", "-c", own_folder, tmp_path]
    assert_refused(finish(start(command)), "do not share")


def test_free_space_is_checked_first_and_for_all_kept_files(nc4):
    room_for_one = {"DISK_FREE": 300_000}
    assert nc4(cache="1,2", env=room_for_one).status == 0
    assert_refused(nc4(cache="1,2", keep=True, env=room_for_one), "not enough free space")


@pytest.mark.parametrize(
    ("fault", "layer", "call"),
    [
        ("stuck_write", "netcdf", "nc_put_vara"),
        ("stuck_read", "hdf5", "H5Dread"),
        ("stuck_sync", "mpiio", "fsync"),
    ],
)
def test_a_stuck_call_times_out_with_its_rank_name_and_case(nc4, folder, fault, layer, call):
    done = nc4(timeout=4, layer=layer, env={"DISK_FAULT": fault, "DISK_RANK": 1})
    assert_stopped(done, folder, "rank 1 on", "--timeout", call, "layout=tuned")


def test_a_stuck_collective_write_times_out_though_the_file_is_watched(nc4, folder):
    done = nc4(timeout=3, layout="source", access="collective", env={"DISK_FAULT": "stuck_write"})
    assert_stopped(done, folder, "--timeout", "nc_enddef")


def test_filling_a_file_for_longer_than_the_timeout_is_no_hang(nc4):
    # HDF5 fills a mebibyte at a time, and the shim takes 0.3 s for each of these 24.
    case = {"layout": "source", "grid": "6144x1024", "variables": 1}
    done = nc4(timeout=4, **case, env={"DISK_FAULT": "slow_write"})
    assert done.status == 0
    assert done.results[0]["details"]["define_time"] > 6


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_in_mid_write_removes_the_file(flags, folder, tmp_path, number):
    log = tmp_path / "log"
    fault = {"DISK_FAULT": "stuck_write", "DISK_LOG": log}
    process = start(command_line(NAME, *flags(format="json"), shims=["nc4_disk"], env=fault))
    while process.poll() is None and not (log.exists() and "stuck" in log.read_text()):
        time.sleep(0.05)
    process.send_signal(number)
    assert_stopped(finish(process), folder, number.name)


def test_a_file_that_appears_while_a_signal_is_handled_is_removed(flags, folder):
    fault = {"DISK_FAULT": "signal_at_create"}
    done = run(NAME, *flags(format="json"), shims=["nc4_disk"], env=fault)
    assert_stopped(done, folder, "SIGTERM")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"grid": "99999999999x99999999999"}, "--grid"),
        ({"grid": "0x4"}, "--grid"),
        ({"grid": "2x2x2x2x2"}, "ROWSxCOLUMNS"),
        ({"grid": "60000000x60000000"}, "past the limit"),
        ({"grid": "10000000x10000000"}, "not enough free space"),
        ({"per_rank": "1PiB"}, "not enough free space"),
        ({"grid": "9000000x1x1x1"}, "time steps"),
        ({"variables": "1e9"}, "--variables"),
        ({"chunks": "3x2x64x96"}, "larger than the grid"),
        ({"chunks": "8x8"}, "dimensions"),
        ({"chunks": "1x1", "grid": "9000x9000"}, "use larger ones"),
        ({"deflate": 10}, "--deflate"),
        ({"deflate": 1, "chunks": "step"}, "needs access=collective"),
        ({"unlimited": True, "access": "collective"}, "needs chunks"),
        ({"hint": "cb_nodes"}, "KEY=VALUE"),
        ({"cache": -1}, "--cache"),
        ({"direct": True}, "only where layer=posix"),
        ({"layer": "posix", "direct": True, "transfer": 1000}, "multiple of 4096"),
    ],
)
def test_an_impossible_request_gets_one_message_before_any_work(nc4, folder, changes, words):
    assert_refused(nc4(memory_cap=2**31, **changes), words)
    assert not list(folder.iterdir())


def test_a_slab_past_the_nodes_memory_is_refused(nc4):
    done = nc4(grid="2000000x2000000", variables=1, memory_cap=2**31, env={"DISK_FREE": 2**50})
    assert_refused(done, "not enough memory")


def test_a_file_past_ulimit_is_refused(flags):
    command = ["sh", "-c", 'ulimit -f 200000; exec "$@"', "sh"]
    done = finish(start(command + command_line(NAME, *flags(grid="10000x10000"))))
    assert_refused(done, "ulimit -f")


def test_help_needs_no_launcher():
    done = run(NAME, "--help")
    assert done.status == 0
    assert "--per-rank" in done.stdout


def test_each_run_writes_other_data_so_that_old_blocks_cannot_pass(nc4):
    reasons = {nc4(env={"DISK_FAULT": "flip"}).results[0]["reason"] for _ in range(4)}
    assert len(reasons) > 1
