import json
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from support.launch import SANITIZED, command_line, finish, run, run_json, start

QUICK = ("--samples", 1, "--max-iterations", 1)
METHODS = "packed,datatype,element,shared"
EVERY_WAY = ("--method", METHODS, "--plan", "fresh,reused")


def gather(flags, *more, **launch):
    return run_json("pgas_gather", *flags.split(), *more, **launch)


def statuses(done):
    assert done.status == 0
    return Counter(result["status"] for result in done.results)


def audit(flags, *more):
    """What the two ranks of one pair asked of MPI, in sum."""
    done = gather(f"--target remote {flags}", *more, ranks=2, shims=["pgas_gather_audit"])
    assert set(statuses(done)) == {"verified"}
    counts = Counter()
    for record in re.findall(r'\{"rma_calls".*?\}', done.stderr):
        counts.update(json.loads(record))
    assert counts["elements_moved"] > 0
    return counts


def test_every_op_method_and_plan_is_verified():
    done = gather("--size 8,8008 --density 0.75", *EVERY_WAY, *QUICK, ranks=2)
    cases = 3 * 2 * 2  # ops, patterns, sizes
    assert statuses(done) == {"verified": cases * (4 * 2 + 2)}


def test_a_row_of_several_pieces_is_verified():
    flags = "--target remote --size 1500008 --density 0.5 --method packed,datatype,shared"
    assert statuses(gather(flags, "--plan", "fresh,reused", *QUICK, ranks=2)) == {"verified": 36}


def test_spatter_patterns_that_repeat_and_overlap_are_verified():
    flags = "--pattern 3,0,1,1,5 --pattern MS1:24:8,16:20 --delta 0,1,100 --count 9"
    assert statuses(gather(flags, *EVERY_WAY, *QUICK, ranks=2)) == {"verified": 3 * 2 * 3 * 10}


@pytest.mark.parametrize(
    "pattern",
    ["UNIFORM:16:24 --delta 8 --count 70001", "UNIFORM:16:1:NR --count 70001"]
    + ["UNIFORM:40000:1 --delta 1000 --count 27"],
)
def test_a_trace_of_several_batches_is_verified(pattern):
    flags = f"--pattern {pattern} --method packed,datatype,shared --wrap 1,7"
    assert statuses(gather(flags, *QUICK, ranks=2)) == {"verified": 9 + 2 * 5}


def test_the_kernels_of_two_patterns_are_verified_by_every_method():
    flags = "--op gs,multi-gather,multi-scatter --pattern 3,0,1,1,5 --pattern-gather 4,4,0"
    flags += " --pattern-scatter 2,4,4,0,1 --delta 0,7 --delta-scatter 0,1,9 --count 9"
    cases = 2 * 3 + 2 + 2
    assert statuses(gather(flags, *EVERY_WAY, *QUICK, ranks=2)) == {"verified": cases * 10}


@pytest.mark.parametrize(("length", "count"), [(16, 70001), (40000, 27)])
def test_gs_of_several_batches_and_pieces_is_verified(length, count):
    flags = f"--op gs --pattern UNIFORM:{length}:1:NR --pattern-scatter UNIFORM:{length}:2:NR"
    flags += f" --count {count} --method packed,datatype,shared"
    assert statuses(gather(flags, *QUICK, ranks=2)) == {"verified": 5}


def test_a_run_ends_with_the_best_method_at_each_density_within_a_screen():
    done = run("pgas_gather", "--size", "8,64", *QUICK, ranks=2)
    lines = done.stdout[done.stdout.index("Summary") :].splitlines()
    assert len(lines) <= 24
    assert [line.split()[:4] for line in lines[2:17]] == [
        [op, density, "64B", "packed"]
        for op in ("gather", "scatter", "copy")
        for density in ("dense", "0.25", "0.5", "0.75", "1")
    ]
    assert lines[17].startswith("Only packed ran")


@pytest.mark.parametrize("op", ["gather --method element", "scatter --method element", "fetch-add"])
def test_each_call_of_a_latency_is_flushed_before_the_next(op):
    counts = audit(f"--op {op} --pattern dense --size 8 --samples 2 --max-iterations 5")
    assert (counts["most_outstanding"], counts["unflushed"]) == (1, 0)
    assert counts["rma_calls"] >= 1 + 3 * 5 + 5


@pytest.mark.parametrize(("step", "labelled"), [(1, False), (200_000, True)])
def test_a_clock_that_is_too_coarse_for_a_single_call_is_labelled(step, labelled):
    launch = {"ranks": 2, "shims": ["coarse_clock"], "env": {"CLOCK_STEP_NS": step}}
    (result,) = gather("--op fetch-add --samples 1 --max-iterations 20000", **launch).results
    assert ("clock-bound" in result["labels"]) == labelled


def test_one_rank_runs_local_cases_and_skips_remote_ones():
    remote, local = gather("--op gather --pattern dense --size 64", *QUICK).results
    assert remote["status"] == "skipped"
    assert "two or more ranks" in remote["reason"]
    assert local["status"] == "verified"


def test_a_run_that_skips_everything_is_incomplete():
    assert gather("--target remote --size 8", ranks=1).status == 1


@pytest.mark.parametrize(
    ("ranks", "pairing", "pairs"),
    [
        (3, "halves", [(0, 1)]),
        (8, "halves", [(0, 4), (1, 5), (2, 6), (3, 7)]),
        (8, "neighbors", [(0, 1), (2, 3), (4, 5), (6, 7)]),
    ],
)
def test_each_pair_and_each_local_rank_has_a_result(ranks, pairing, pairs):
    flags = f"--op copy --pattern random --density 0.5 --size 256 --pairing {pairing}"
    done = gather(flags, "--method", METHODS, *QUICK, ranks=ranks)
    assert set(statuses(done)) == {"verified"}
    subjects = [(r["subject"]["rank"], r["subject"].get("peer_rank")) for r in done.results]
    assert subjects == pairs * 4 + [(rank, None) for rank in range(ranks)]
    remarks = " ".join(done.records("end")[0].get("remarks", []))
    assert ("rank 2 on" in remarks and "sits out" in remarks) == (ranks == 3)


def test_only_remote_results_have_a_link():
    remote, local, _ = gather("--op copy --pattern dense --size 8", *QUICK, ranks=2).results
    assert remote["case"]["link"] == "intra-node"
    assert not {"link", "method", "plan", "pairing"} & set(local["case"])


def test_shared_is_skipped_across_nodes_and_the_other_methods_run():
    flags = f"--op gather --target remote --pattern dense --size 64 --method {METHODS}"
    results = gather(flags, *QUICK, nodes=2).results
    assert [r["status"] for r in results] == ["verified"] * 3 + ["skipped"]
    assert {r["case"]["link"] for r in results} == {"inter-node"}


def test_shared_runs_on_the_pairs_that_share_a_node():
    flags = "--op gather --target remote --pattern dense --size 64 --method shared"
    done = gather(flags, "--pairing", "neighbors", *QUICK, ranks=6, nodes=2)
    assert [r["status"] for r in done.results] == ["verified", "skipped", "verified"]


def test_the_two_budgets_set_the_calls_in_a_sample():
    flags = "--op gather --target local --pattern dense --size 8,80kB,2MB --samples 3"
    done = gather(flags, "--max-iterations", 50, "--max-mb", 1)
    figures = [result["metrics"]["bandwidth"] for result in done.results]
    assert [(f["samples"], f["ops_per_sample"]) for f in figures] == [(3, 50), (3, 12), (3, 1)]


def test_the_classic_preset_has_the_sources_cases():
    done = run("pgas_gather", "--preset", "classic", "--dry-run")
    assert done.last_line.startswith(f"{3 * 2 * 5 * 21} cases")
    assert "pairing=neighbors" in done.stdout


def test_only_a_case_that_fits_a_cache_is_labelled():
    sizes = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    cache = max((int(size.read_text().strip("K\n")) << 10 for size in sizes), default=64 << 20)
    flags = f"--op gather --target local --pattern UNIFORM:8:1:NR --count {cache // 128}"
    half, more = gather(flags, "--count", cache // 60, *QUICK).results
    assert "cache-sized" in half["labels"]
    assert "cache-sized" not in more["labels"]


def test_methods_stand_side_by_side_within_the_terminal():
    flags = "--op gather --target remote --pattern dense --size 8:64"
    done = run("pgas_gather", *flags.split(), *EVERY_WAY, *QUICK, ranks=2)
    assert re.search(r"packed +packed +datatype +datatype +element +element +shared", done.stdout)
    assert "overtakes" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 100


@pytest.mark.parametrize(("plan", "times"), [("fresh", 10), ("reused", 1)])
def test_the_plan_is_paid_for_in_every_call_or_once(plan, times):
    # Two checked passes, two calls in each of the warm-up and two samples, and two single calls.
    case = "--op gather --pattern random --density 0.5 --size 800 --samples 2 --max-iterations 2"
    counts = audit(f"{case} --method packed,datatype --plan {plan}")
    assert (counts["indices_sent"], counts["commits"]) == (100 * times, times)
    assert (counts["rma_calls"], counts["elements_moved"]) == (10, 2 * 10 * 100)


@pytest.mark.parametrize("method", ["datatype", "element"])
def test_no_element_is_written_twice_between_flushes(method):
    flags = f"--method {method} --pattern 3,0,1,1,5 --pattern 0,2 --delta 0,1,2,9 --count 6"
    counts = audit(flags, *QUICK)
    assert (counts["conflicts"], counts["unflushed"]) == (0, 0)


@pytest.mark.parametrize("method", ["packed", "datatype"])
def test_writes_that_are_overwritten_still_travel(method):
    flags = f"--method {method} --op scatter --pattern 0,0,1 --delta 0,1 --count 50"
    assert audit(flags, *QUICK)["elements_moved"] == 2 * 3 * 150


def test_element_bounds_its_outstanding_operations():
    counts = audit("--method element --op gather --pattern dense --size 24kB", *QUICK)
    assert counts["most_outstanding"] <= 1024
    assert counts["rma_calls"] == counts["elements_moved"]


@pytest.mark.parametrize(("method", "victim"), [("packed", 1), ("datatype", 0), ("element", 0)])
def test_the_timer_runs_until_the_owner_has_the_data(method, victim):
    flags = f"--op scatter --target remote --pattern dense --size 80 --method {method}"
    late = {"VICTIM": victim, "LATE_MS": 20}
    (result,) = gather(flags, *QUICK, ranks=2, shims=["pgas_gather_faults"], env=late).results
    assert result["metrics"]["bandwidth"]["best"] <= 80 / 0.020


@pytest.mark.skipif(SANITIZED, reason="sanitizers take memory of their own")
@pytest.mark.parametrize(
    ("flags", "arrays_and_indices"),
    [
        ("--pattern random --density 1 --size 32MiB --op copy", (32 + 32 + 16) << 20),
        ("--pattern UNIFORM:16:1 --delta 0 --count 2000000 --op gather", 8 << 20),
    ],
)
def test_memory_stays_within_three_times_the_arrays_and_indices(flags, arrays_and_indices):
    command = command_line(
        "pgas_gather", *flags.split(), "--method", "packed,datatype", *QUICK, ranks=2
    )
    peak = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    )
    done = finish(start([sys.executable, "-c", peak, *command]))
    assert done.status == 0
    assert arrays_and_indices / 2 < int(done.last_line) < 3 * arrays_and_indices + 100e6
