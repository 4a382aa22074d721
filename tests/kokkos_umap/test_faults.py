import re

import pytest

from support.launch import SANITIZED, preload, run, run_json

APP = "kokkos_umap"
SMALL = ["--keys", "near", "--capacity", 5000, "--samples", 3]
both_tables = pytest.mark.parametrize("table", ["unordered", "flat"])


@pytest.fixture
def tool(openmp, software):
    """The environment that loads tool.cpp."""
    variable = "KOKKOS_PROFILE_LIBRARY" if software["kokkos"] < "3.7" else "KOKKOS_TOOLS_LIBS"
    return {variable: preload("kokkos_umap_tool")}


def run_faulty(fault, op):
    """Any 1024 consecutive keys hold one that the fault strikes. Erase times half of its keys."""
    flags = f"--table flat --op {op} --keys far --capacity 2048 --duplicates 3"
    return run_json("kokkos_umap_faulty", *flags.split(), env={"FAULT": fault})


@pytest.mark.parametrize(
    ("fault", "op", "reason"),
    [
        ("lose", "insert", "keys that were lost: 2 of 2048"),
        ("garble", "find", "never offered for them: 2 of 2048"),
        ("refuse", "insert", "6 inserts still failed"),
        ("invent", "miss", "absent keys that were found: 2 of 2048"),
        ("keep", "erase", "absent keys that were found: 1 of 3072"),
        ("deny", "erase", "erase said were not there: 1 of 1024"),
    ],
)
def test_a_faulty_table_is_wrong_and_yields_no_figure(fault, op, reason):
    finished = run_faulty(fault, op)
    (result,) = finished.results
    assert (finished.status, result["status"]) == (2, "wrong")
    assert reason in result["reason"]
    assert not result.get("metrics")


def test_the_faulty_table_passes_without_its_fault():
    assert run_faulty("none", "insert,find,miss,erase").status == 0


@both_tables
@pytest.mark.parametrize("op", ["insert", "find", "miss"])
def test_one_flipped_bit_is_wrong_and_yields_no_figure(tool, table, op):
    env = tool | {"FAULT": "flip", "KERNEL": "insert"}
    finished = run_json(APP, "--table", table, "--op", op, *SMALL, env=env)
    (result,) = finished.results
    assert (finished.status, result["status"]) == (2, "wrong")
    assert "never offered for them: 1 of 5000" in result["reason"]
    assert not result.get("metrics")


@both_tables
def test_a_key_that_erase_should_have_left_alone_is_checked(tool, table):
    env = tool | {"FAULT": "flip", "KERNEL": "insert"}
    # Half of the flips strike a key that is then erased, so each of many samples gets one.
    flags = ["--table", table, "--op", "erase", "--keys", "far", "--capacity", 500]
    assert run(APP, *flags, "--samples", 40, env=env).status == 2


@both_tables
def test_a_fault_that_only_the_timed_lookups_saw_is_wrong(tool, table):
    env = tool | {"FAULT": "flicker", "KERNEL": "find"}
    finished = run(APP, "--table", table, "--op", "find", *SMALL, env=env)
    assert finished.status == 2
    assert finished.last_line.startswith("RESULT: WRONG")


def test_a_wrong_case_leaves_the_others_their_figures_and_rows(tool, tmp_path):
    # The first case takes four launches with its warm-up; the second fails in its last sample.
    env = tool | {"FAULT": "flip", "KERNEL": "insert", "SKIP": 7}
    finished = run_json(APP, *SMALL, "--csv-prefix", "r", cwd=tmp_path, env=env)
    assert [result["status"] for result in finished.results] == ["verified", "wrong"]
    assert len((tmp_path / "r-metrics.csv").read_text().splitlines()) == 2


def test_a_kernel_that_never_ends_is_named_and_finished_results_are_kept(tool):
    env = tool | {"FAULT": "hang", "KERNEL": "find"}
    finished = run_json(APP, "--op", "insert,find", *SMALL, "--timeout", 3, env=env)
    assert finished.status == 1
    assert "op=find" in finished.stderr
    assert [result["case"]["op"] for result in finished.results] == ["insert"]


def test_a_long_healthy_kernel_does_not_time_out():
    flags = "--table unordered --keys far --capacity 256Ki --duplicates 256 --samples 1 --timeout 1"
    assert run(APP, *flags.split(), env={"OMP_NUM_THREADS": 1}).status == 0


@both_tables
def test_table_bytes_are_what_kokkos_allocated(tool, table):
    flags = f"--table {table} --keys far --capacity 100000 --duplicates 1 --samples 1"
    finished = run_json(APP, *flags.split(), env=tool)
    peak = int(re.search(r"peak bytes (\d+)", finished.stderr)[1])
    scratch = 100_000  # Kokkos's own, for reductions
    assert 0 <= peak - finished.results[0]["details"]["table_bytes"] < scratch


@both_tables
@pytest.mark.parametrize("fill", [1, 1.3, 2.1])
def test_the_memory_that_a_case_asks_for_covers_what_it_takes(tool, table, fill):
    flags = f"--table {table} --keys far --capacity 500000 --fill {fill} --duplicates 1 --samples 1"
    crowd = {"MPI_LOCALNRANKS": 2**31 - 1, "MPI_LOCALRANKID": 0}
    asked = re.search(r"needs up to ([\d.]+) (Mi?B)", run(APP, *flags.split(), env=crowd).stderr)
    peak = int(re.search(r"peak bytes (\d+)", run(APP, *flags.split(), env=tool).stderr)[1])
    assert peak <= float(asked[1]) * {"MB": 10**6, "MiB": 2**20}[asked[2]]


@pytest.mark.usefixtures("openmp")
@pytest.mark.parametrize("env", [{"OMP_THREAD_LIMIT": 1}, {"OMP_DYNAMIC": "true"}])
def test_a_figure_never_claims_threads_that_openmp_withheld(env):
    finished = run_json(APP, *SMALL, "--timeout", 20, env=env)
    counts = {result["case"]["threads"] for result in finished.results}
    assert (finished.status, counts) in [(1, set()), (0, {1})]


@pytest.mark.usefixtures("openmp")
@pytest.mark.skipif(SANITIZED, reason="Kokkos itself overruns an array")
@pytest.mark.parametrize("threads", [513, 800])
def test_more_threads_than_kokkos_has_room_for_are_refused(software, threads):
    if software["kokkos"] >= "4.7":
        pytest.skip("the limit of this version is not known")
    finished = run_json(APP, *SMALL, env={"OMP_NUM_THREADS": threads})
    assert (finished.status, finished.results) == (1, [])
    assert "512" in finished.stderr


@pytest.mark.usefixtures("openmp")
def test_no_threads_is_a_bad_flag_and_not_a_wrong_answer(threads_flag):
    finished = run_json(APP, *SMALL, f"{threads_flag}=0")
    assert (finished.status, finished.results) == (1, [])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--table tree", "unordered"),
        ("--capacity 0", "capacity"),
        ("--capacity 1Ki:1Pi", "capacity"),
        ("--fill 100", "fill"),
        ("--capacity 10 --fill 0.01", "no keys"),
        ("--capacity 1Gi --fill 2 --duplicates 1", "the most is 1Gi"),
        ("--capacity 256Mi", "--duplicates 15 or less"),
        ("--kokkos-colour=red", "--kokkos-colour"),
        ("--kokkos-device-id=first", "Kokkos could not start"),
        ("--csv-prefix missing/r", "No such file or directory"),
    ],
)
def test_bad_input_is_refused_with_its_cause(flags, cause, tmp_path):
    finished = run_json(APP, *flags.split(), cwd=tmp_path)
    assert (finished.status, finished.results) == (1, [])
    assert cause in finished.stderr


@pytest.mark.usefixtures("openmp")
@pytest.mark.skipif(SANITIZED, reason="sanitizers cannot run under ulimit -v")
@both_tables
def test_a_case_that_would_outgrow_memory_stops_the_run_before_the_first(table):
    # The table fits as it is first built.
    flags = f"--table {table} --capacity 1Ki,32Mi --fill 2 --duplicates 1"
    finished = run_json(APP, *flags.split(), memory_cap=1 << 30)
    assert (finished.status, finished.results) == (1, [])
    assert "--capacity 32Mi --fill 2 needs up to" in finished.stderr


@pytest.mark.usefixtures("openmp")
def test_tasks_on_one_node_share_its_memory():
    env = {"MPI_LOCALNRANKS": 100_000, "MPI_LOCALRANKID": 0, "PMI_SIZE": 100_000}
    finished = run(APP, "--capacity", "64Mi", env=env)
    assert finished.status == 1
    assert "for each of its 100000 tasks" in finished.stderr


def test_an_existing_csv_file_is_kept_and_nothing_is_measured(tmp_path):
    kept = tmp_path / "r-distance.csv"
    kept.write_text("yesterday")
    finished = run_json(APP, "--csv-prefix", "r", cwd=tmp_path)
    assert (finished.status, finished.results) == (1, [])
    assert "r-distance.csv" in finished.stderr
    assert list(tmp_path.iterdir()) == [kept]
    assert kept.read_text() == "yesterday"
