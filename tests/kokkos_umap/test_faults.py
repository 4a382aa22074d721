import re

import pytest
from support.launch import SANITIZED, preload, run, run_json

APP = "kokkos_umap"
SMALL = ["--keys", "near", "--capacity", 5000, "--samples", 3]
both_tables = pytest.mark.parametrize("table", ["unordered", "flat"])


@pytest.fixture
def tool(openmp, software):  # noqa: ARG001
    """The environment that loads tool.cpp."""
    variable = "KOKKOS_PROFILE_LIBRARY" if software["kokkos"] < "3.7" else "KOKKOS_TOOLS_LIBS"
    return {variable: preload("kokkos_umap_tool")}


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
