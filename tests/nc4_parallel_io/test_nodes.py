"""files=per-rank: each rank's own file, and each node's own figures."""

import json
import re
import tempfile
from pathlib import Path

import pytest

from support.cluster import cluster
from support.launch import command_line, finish, run, run_json, start

NAME = "nc4_parallel_io"
CASE = (
    "workload=checkpoint grid=4x64x96 variables=2 layout=tuned access=independent "
    "chunks=contiguous cache=32 files=per-rank"
)
# Each of four nodes writes 49 kB in two calls. The shim makes each take 0.4 s, and 1.6 s on a slow
# node: 61 and 15 kB/s at most.
PACE = {"DISK_PACE": 400}
SLOW = {"DISK_FAULT": "crawl", "DISK_RANK": 2}


def write_contract(folder, *rows):
    header = "id,miniapp,where,metric,stat,op,limit,unit,allow,subjects"
    lines = [
        f"{name},{NAME},{CASE} {where},{metric},median,>=,{limit},in-memory,{subjects}"
        for name, where, metric, limit, subjects in rows
    ]
    (folder / "contract.csv").write_text("\n".join([header, *lines, ""]))
    return folder / "contract.csv"


def verdicts_of(done):
    return {verdict["id"]: verdict for verdict in done.records("verdict")}


def rulings_of(done):
    return {name: verdict["verdict"] for name, verdict in verdicts_of(done).items()}


def suspects_of(done):
    return [host for suspect in done.records("suspect") for host in suspect["hosts"]]


@pytest.fixture(scope="module")
def memory():
    """A folder whose speed owes nothing to a busy disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


def test_every_layer_and_layout_verifies_in_files_of_their_own(nc4, folder):
    case = {"workload": "checkpoint,analysis", "layout": "source,tuned", "files": "per-rank"}
    case |= {"access": "independent,collective", "layer": "netcdf,hdf5,mpiio,posix"}
    done = nc4(ranks=3, grid="2x4x7x11", chunks="contiguous,halves", **case)
    assert done.status == 0
    checkpoints, analyses, raw = 2 * 2 * 3 * 2, 2 * 2, 1
    assert [r["status"] for r in done.results] == ["verified"] * (checkpoints + analyses + raw)
    assert not list(folder.iterdir())


def test_a_rank_s_kept_file_holds_its_slab(nc4, ncdump, folder):
    assert nc4(grid="2x5x6x7", files="per-rank", keep=True).status == 0
    shapes = [re.findall(r"= (\d+) ;", ncdump("-h", file)) for file in sorted(folder.iterdir())]
    assert shapes == [["2", "5", "3", "7"]] * 2


def test_a_rank_with_nothing_for_its_file_skips_the_case(nc4):
    (result,) = nc4(grid="1x1", files="per-rank").results
    assert result["status"] == "skipped"
    assert "--per-rank" in result["reason"]


@pytest.mark.parametrize("verb", ["write", "read"])
def test_a_node_s_figure_leaves_out_its_wait_for_a_slow_one(nc4, memory, verb):
    fault = {"DISK_FAULT": f"slow_{verb}", "DISK_RANK": 3}
    done = nc4(
        grid="4x4x64x96", variables=1, files="per-rank", dir=memory, ranks=4, nodes=2, env=fault
    )
    node_bytes = 2 * 4 * 64 * 96 * 4
    assert [result["subject"]["host"] for result in done.results] == ["n0", "n1"]
    fast, slow = (
        {name: stats["median"] for name, stats in result["metrics"].items()}
        for result in done.results
    )
    own, whole = f"node_{verb}_bandwidth", f"{verb}_bandwidth"
    assert node_bytes / fast[own] < 4 * 0.3 < node_bytes / slow[own] <= slow[f"{verb}_time"]
    assert fast[whole] == slow[whole] == pytest.approx(2 * node_bytes / slow[f"{verb}_time"])


@pytest.fixture(scope="module")
def launches(tmp_path_factory):
    """On four nodes' own disks: the run, and its folder of results, with and without a slow n3."""
    folder = tmp_path_factory.mktemp("nodes")
    contract = write_contract(
        folder,
        ("NODE", "", "node_write_bandwidth", "25,kB/s", ""),
        ("PEERS", "", "node_write_bandwidth", "50,%", ""),
        ("WHOLE", "", "write_bandwidth", "1,kB/s", ""),
    )
    runs = {}
    with cluster(nodes=4) as rig:
        for name, env in (("healthy", PACE), ("slow", PACE | SLOW)):
            flags = ["--limits", contract, "--dir=/dev/shm", "--format=json"]
            flags += ["--out", folder / name]
            runs[name] = rig.srun(NAME, *flags, shims=["nc4_disk"], env=env), folder / name
    return contract, runs


def test_on_the_cluster_healthy_nodes_pass(launches):
    contract, runs = launches
    done, results = runs["healthy"]
    assert rulings_of(done) == {"NODE": "PASS", "PEERS": "DEFERRED", "WHOLE": "PASS"}
    judged = run_json("signoff", "--limits", contract, results)
    assert (judged.status, suspects_of(judged)) == (0, [])
    assert set(rulings_of(judged).values()) == {"PASS"}


def test_on_the_cluster_the_node_whose_writes_are_slowed_is_named_and_no_other(launches):
    contract, runs = launches
    done, results = runs["slow"]
    assert rulings_of(done) == {"NODE": "FAIL", "PEERS": "DEFERRED", "WHOLE": "PASS"}
    judged = run_json("signoff", "--limits", contract, results)
    assert rulings_of(judged) == {"NODE": "FAIL", "PEERS": "FAIL", "WHOLE": "PASS"}
    assert (done.status, judged.status, suspects_of(judged)) == (5, 5, ["n3"])
    for verdict in (verdicts_of(done)["NODE"], *map(verdicts_of(judged).get, ("NODE", "PEERS"))):
        assert re.findall(r"\bn\d", verdict["reason"]) == ["n3"]


def test_the_file_system_s_figure_is_no_one_node_s(launches, tmp_path):
    contract = write_contract(
        tmp_path,
        ("MISSED", "", "write_bandwidth", "1,MB/s", ""),
        ("HELPED", "host=n1", "write_bandwidth", "1,kB/s", ""),
        ("PEERS", "", "write_bandwidth", "50,%", ""),
        ("SEVERAL", "", "write_bandwidth", "1,kB/s", 2),
        ("NODES", "", "node_read_bandwidth", "1,kB/s", 4),
    )
    results = launches[1]["healthy"][1]
    judged = run_json("signoff", "--limits", contract, results, "--html", tmp_path / "page.html")
    untested = dict.fromkeys(["HELPED", "PEERS", "SEVERAL"], "NOT TESTED")
    assert rulings_of(judged) == {"MISSED": "FAIL", "NODES": "PASS"} | untested
    assert suspects_of(judged) == []


def test_the_miniapp_does_not_take_it_for_each_node_s_either(tmp_path, memory):
    contract = write_contract(
        tmp_path,
        ("WHOLE", "", "write_bandwidth", "1,B/s", ""),
        ("HELPED", "host=n1", "write_bandwidth", "1,B/s", ""),
        ("SEVERAL", "", "write_bandwidth", "1,B/s", 2),
    )
    done = run_json(NAME, "--limits", contract, "--dir", memory, nodes=2)
    assert rulings_of(done) == {"WHOLE": "PASS", "HELPED": "NOT TESTED", "SEVERAL": "DEFERRED"}


def test_every_node_is_owed_its_figure(launches, tmp_path):
    contract, runs = launches
    (file,) = runs["slow"][1].glob("*.jsonl")
    lines = file.read_text().splitlines(keepends=True)
    kept = [line for line in lines if "n3" not in str(json.loads(line).get("subject"))]
    (tmp_path / file.name).write_text("".join(kept))
    verdict = verdicts_of(run_json("signoff", "--limits", contract, tmp_path))["NODE"]
    assert verdict["verdict"] == "NOT TESTED"
    assert "not measured on 1 host: n3" in verdict["reason"]


@pytest.mark.parametrize(("ranks_on_n0", "status"), [(1, "verified"), (2, "skipped")])
def test_nodes_are_compared_only_if_they_have_as_many_ranks(flags, memory, ranks_on_n0, status):
    arguments = flags(grid="6x64x96", files="per-rank", dir=memory)
    command = command_line(NAME, *arguments, "--format=json", nodes=2)
    command[command.index("-n") + 1] = ranks_on_n0 + 1
    command[command.index("-hosts") + 1] = f"127.0.0.2:{ranks_on_n0},127.0.0.3:1"
    assert {result["status"] for result in finish(start(command)).results} == {status}


def test_a_file_whose_end_was_lost_is_wrong_and_names_its_writer(flags, folder):
    case = {"layer": "posix", "layout": "tuned", "access": "independent", "chunks": "contiguous"}
    arguments = flags(grid="1x4x301x303", files="per-rank", dir=folder, **case)
    fault = {"DISK_FAULT": "lose", "DISK_RANK": 2}
    done = run_json(NAME, *arguments, nodes=4, shims=["nc4_disk"], env=fault)
    assert done.status == 2
    assert "n2" in done.results[0]["reason"]


def test_the_table_names_the_slowest_node(flags, memory):
    arguments = flags(grid="3x64x96", files="per-rank", dir=memory)
    fault = {"DISK_FAULT": "slow_write", "DISK_RANK": 1}
    done = run(NAME, *arguments, nodes=3, shims=["nc4_disk"], env=fault)
    assert "slowest of 3: n1 " in done.stdout


def test_a_node_that_lacks_the_mount_does_not_pass_on_another_disk(flags, folder, memory):
    def launch(second):
        script = f'[ "$PMI_RANK" = 0 ] && cd "{memory}" || cd "{second}"; exec "$@"'
        command = command_line(NAME, *flags(dir=".", files="per-rank"), nodes=2)
        command[command.index("env") : command.index("env")] = ["sh", "-c", script, "sh"]
        return finish(start(command))

    refused = launch(folder)
    assert refused.status == 1
    assert f"on n1: {folder.resolve()} is " in refused.stderr
    (memory / "other").mkdir()
    assert launch(memory / "other").status == 0


@pytest.mark.parametrize(("second", "recorded"), [("flash", "flash"), ("other", "")])
def test_no_node_is_recorded_in_a_folder_that_only_another_had(flags, folder, second, recorded):
    for name in ("flash", "other"):
        (folder / name).mkdir()
    script = f'[ "$PMI_RANK" = 0 ] && cd "{folder}/flash" || cd "{folder}/{second}"; exec "$@"'
    command = command_line(NAME, *flags(dir=".", files="per-rank", format="json"), nodes=2)
    command[command.index("env") : command.index("env")] = ["sh", "-c", script, "sh"]
    paths = [result["subject"]["path"] for result in finish(start(command)).results]
    assert paths == 2 * [str(folder.resolve() / recorded)]
