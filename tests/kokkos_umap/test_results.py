import csv
import itertools
import math
import os
import subprocess

import pytest

from support.launch import command_line, finish, run, run_json, start

APP = "kokkos_umap"
HISTOGRAMS = ("length", "distance", "block_distance")
TABLES = ["unordered", "flat"]


def verified(flags, **options):
    finished = run_json(APP, *flags.split(), "--samples", 2, **options)
    assert finished.status == 0
    assert {result["status"] for result in finished.results} == {"verified"}
    return finished.results


def test_the_table_fits_a_terminal_and_ends_verified():
    finished = run(APP, "--capacity", "1Ki:4Ki")
    assert finished.status == 0
    assert finished.last_line.startswith("RESULT: VERIFIED")
    assert max(map(len, finished.stdout.splitlines())) <= 100


@pytest.mark.parametrize("threads", [1, 3])
def test_every_combination_is_verified(threads):
    axes = {
        "table": TABLES,
        "op": ["insert", "find", "miss", "erase"],
        "keys": ["near", "far", "random"],
        "capacity": [1, 3001],
        "fill": [0.5, 1, 2, 4],
        "duplicates": [1, 7],
    }
    flags = " ".join(f"--{axis} {','.join(map(str, values))}" for axis, values in axes.items())
    results = verified(flags, env={"OMP_NUM_THREADS": threads})
    measured = [tuple(result["case"][axis] for axis in axes) for result in results]
    assert measured == list(itertools.product(*axes.values()))


def test_classic_is_the_sources_sweep():
    listed = run(APP, "--preset", "classic", "--dry-run").stdout
    assert listed.count("capacity=") == 2 * len(range(14, 25))
    assert "capacity=16Mi" in listed
    assert "flat" not in listed


@pytest.mark.parametrize(("op", "operations"), [("insert", 2000), ("miss", 2000), ("erase", 1000)])
def test_the_figures_are_per_operation(op, operations):
    for result in verified(f"--op {op} --capacity 1000 --fill 0.5 --duplicates 4"):
        time, rate = result["metrics"]["time_per_op"], result["metrics"]["rate"]
        assert time["ops_per_sample"] == result["details"]["operations"] == operations
        assert time["samples"] == 2
        assert time["mean"] * rate["mean"] == pytest.approx(1)


@pytest.mark.parametrize(("table", "percent"), [("unordered", 600 / 7), ("flat", 50)])
def test_percent_full_is_of_the_slots_and_not_of_the_hint(table, percent):
    (result,) = verified(f"--table {table} --keys far --capacity 7680 --duplicates 1")
    assert result["details"]["percent_full"] == pytest.approx(percent)
    assert result["details"]["passes"] == 1
    assert result["details"]["failed_inserts"] == result["details"]["rehash_time"] == 0


def test_an_overfull_table_grows_inside_the_timer():
    for result in verified("--capacity 10000 --fill 3 --duplicates 2"):
        details = result["details"]
        assert details["passes"] > 1
        assert details["failed_inserts"] > 0
        assert details["slots"] >= 30000
        assert 0 < details["rehash_time"] < result["metrics"]["time_per_op"]["median"] * 60000


@pytest.mark.parametrize("fill", [1, 2])
def test_histograms_account_for_every_key_even_after_a_rehash(fill):
    for result in verified(f"--capacity 5000 --fill {fill} --duplicates 2"):
        details = result["details"]
        assert sum(bin * count for bin, count in enumerate(details["length"])) == 5000 * fill
        assert len({sum(details[name]) for name in HISTOGRAMS}) == 1


def test_flat_collides_as_chance_has_it_on_consecutive_and_random_keys_alike():
    for result in verified("--table flat --keys far,random --capacity 100000 --duplicates 1"):
        alone = result["details"]["length"][1] / 100000
        assert alone == pytest.approx(math.exp(-0.5), abs=0.02)


@pytest.mark.usefixtures("openmp")
def test_flat_takes_at_most_a_quarter_more_memory():
    unordered, flat = verified("--keys far --capacity 64Ki --duplicates 1")
    assert flat["details"]["bytes_per_key"] <= 1.25 * unordered["details"]["bytes_per_key"]


@pytest.mark.usefixtures("openmp")
def test_kokkos_flags_reach_kokkos_and_the_case_names_the_outcome(threads_flag):
    case = verified(f"--capacity 100 {threads_flag}=3")[0]["case"]
    assert (case["backend"], case["threads"]) == ("OpenMP", 3)


def test_kokkos_help_is_shown_in_place_of_a_run():
    finished = run(APP, "--kokkos-help")
    assert finished.status == 0
    assert "--kokkos-device-id" in finished.stdout
    assert "RESULT" not in finished.stdout


@pytest.mark.usefixtures("openmp")
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
@pytest.mark.parametrize("bind", ["false", "spread"])
def test_only_unbound_threads_get_a_warning_and_a_label(bind):
    env = {"OMP_PROC_BIND": bind}  # Given OMP_PLACES, LLVM's runtime binds regardless.
    finished = run_json(APP, "--capacity", 100, env=env)
    assert finished.stderr.count("not bound") == (bind == "false")
    assert ("unbound" in finished.results[0]["labels"]) == (bind == "false")


@pytest.mark.usefixtures("openmp")
def test_more_threads_than_cpus_is_labelled_and_still_finishes():
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    finished = finish(start(one_cpu + command_line(APP, "--capacity", 100, "--format", "json")))
    assert finished.status == 0
    assert "2 threads share 1 CPU" in finished.stderr
    assert finished.results[0]["details"]["cpu_list"] == str(one_cpu[-1])
    assert "oversubscribed" in finished.results[0]["labels"]


@pytest.mark.usefixtures("openmp")
def test_tasks_whose_threads_together_outnumber_the_cpus_are_labelled():
    env = {"OMP_NUM_THREADS": 1, "MPI_LOCALNRANKS": os.cpu_count() + 1, "MPI_LOCALRANKID": 0}
    assert "oversubscribed" in verified("--capacity 100", env=env)[0]["labels"]


@pytest.mark.usefixtures("openmp")
def test_only_a_table_that_fits_the_cache_of_its_cpus_is_cache_sized():
    listed = subprocess.check_output(["lscpu", "--caches=ONE-SIZE", "--bytes"], text=True)
    cache = max(map(int, listed.split()[1:]), default=0)
    if not 0 < cache <= 1 << 27:
        pytest.skip("needs a cache of a known and modest size")
    flags = f"--table flat --keys far --capacity 1000,{cache // 15} --duplicates 1 --samples 1"
    one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    command = command_line(APP, *flags.split(), "--format", "json", env={"OMP_NUM_THREADS": 1})
    results = finish(start(one_cpu + command)).results
    assert ["cache-sized" in result["labels"] for result in results] == [True, False]


def test_a_tools_help_starts_no_run(tmp_path):
    finished = run(APP, "--kokkos-tools-help", "--out", ".", cwd=tmp_path)
    assert (finished.status, list(tmp_path.iterdir())) == (0, [])


def test_csv_files_hold_each_result_under_matching_headers(tmp_path):
    results = verified("--op insert,find --capacity 1000 --fill 1,2 --csv-prefix r", cwd=tmp_path)
    for name in ("metrics", *HISTOGRAMS):
        header, *rows = csv.reader((tmp_path / f"r-{name}.csv").read_text().splitlines())
        for row, result in zip(rows, results, strict=True):
            cells = dict(zip(header, row, strict=True))
            details = result["details"]
            assert (cells["table"], cells["keys"]) == tuple(
                map(result["case"].get, ("table", "keys"))
            )
            assert int(cells["slots"]) == details["slots"]
            if name == "metrics":
                median = result["metrics"]["time_per_op"]["median"]
                assert float(cells["ns_per_op"]) == pytest.approx(median * 1e9)
                assert cells["passes"] == str(details.get("passes", ""))
            else:
                assert [int(cells[str(bin)]) for bin in range(100)] == details[name]


def test_tasks_of_one_launch_write_csv_files_of_their_own(tmp_path):
    for task in (0, 1):
        env = {"SLURM_STEP_NUM_TASKS": 2, "SLURM_STEP_ID": 0, "SLURM_LOCALID": task}
        verified("--capacity 100 --csv-prefix r", cwd=tmp_path, env=env)
    assert len(list(tmp_path.glob("r-*-metrics.csv"))) == 2


@pytest.mark.parametrize(("step", "labelled"), [(1, False), (1_000_000_000, True)])
def test_a_coarse_clock_is_labelled(step, labelled):
    flags = ["--table=flat", "--keys=far", "--capacity=1000"]
    done = run_json("kokkos_umap", *flags, shims=["coarse_clock"], env={"CLOCK_STEP_NS": step})
    assert ("clock-bound" in done.results[0]["labels"]) == labelled
