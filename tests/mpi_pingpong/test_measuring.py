"""What is measured, between whom, and how it is shown."""

import re
from pathlib import Path

import pytest

from support.launch import run, run_json

APP = "mpi_pingpong"
QUICK = ("--samples", 20, "--pages", "normal")
FAULTS = ["mpi_pingpong_faults"]


def pairs(results):
    return sorted((r["subject"]["rank"], r["subject"]["peer_rank"]) for r in results)


def test_one_rank_measures_nothing_and_says_why():
    done = run(APP, ranks=1)
    assert done.status == 1
    assert "two or more" in done.stderr


@pytest.mark.parametrize(
    ("ranks", "pairing", "expected"),
    [
        (2, "halves", [(0, 1)]),
        (3, "halves", [(0, 1)]),
        (8, "halves", [(0, 4), (1, 5), (2, 6), (3, 7)]),
        (5, "neighbors", [(0, 1), (2, 3)]),
    ],
)
def test_every_pair_is_verified_in_every_test(ranks, pairing, expected):
    flags = ("--test", "pingpong,stream,duplex", "--size", "1,100001", "--window", 4)
    done = run_json(APP, *flags, "--pairing", pairing, *QUICK, ranks=ranks)
    assert done.status == 0
    assert pairs(done.results) == sorted(expected * 6)
    assert {r["status"] for r in done.results} == {"verified"}
    sitting_out = {r["details"].get("rank_sitting_out") for r in done.results}
    assert sitting_out == {ranks - 1 if ranks % 2 else None}


def test_the_table_gives_partners_the_clock_and_who_sits_out():
    done = run(APP, "--samples", 5, ranks=3)
    assert re.search(r"rank 0 on \S+ with rank 1 on", done.stdout)
    assert re.search(r"rank 2 on \S+ sits out", done.stdout)
    assert "Clock: resolution" in done.stdout
    assert done.last_line.startswith("RESULT: VERIFIED")
    assert max(map(len, done.stdout.splitlines())) <= 100


def test_the_table_does_not_grow_with_the_pairs():
    done = run(APP, "--pairing", "all", "--size", "1KiB", "--tolerance", 1000, *QUICK, nodes=16)
    assert "120 verified" in done.last_line
    lines = done.stdout.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines[:-1])) <= 100


def test_the_classic_preset_is_the_sources_experiment():
    results = run_json(APP, "--preset", "classic", ranks=2).results
    assert [r["case"]["size"] for r in results] == list(range(100_000, 1_000_001, 100_000))
    assert {r["metrics"]["bandwidth"]["samples"] for r in results} == {100}


@pytest.mark.parametrize(("test", "messages"), [("pingpong", 2), ("stream", 5), ("duplex", 10)])
def test_a_sample_moves_the_messages_that_it_is_credited_with(test, messages):
    def received(samples):
        window = () if test == "pingpong" else ("--window", 5)
        flags = ("--test", test, "--size", 1000, "--pages", "normal", "--samples", samples)
        done = run_json(APP, *flags, *window, ranks=2, shims=FAULTS, env={"COUNT": 1})
        return sum(map(int, re.findall(r"received (\d+)", done.stderr))), done.results[0]["metrics"]

    (few, _), (many, metrics) = received(200), received(220)
    assert many - few == 20 * messages
    if test == "pingpong":
        assert metrics["bandwidth"]["mean"] == pytest.approx(1000 / metrics["latency"]["mean"])
    else:
        assert metrics["message_rate"]["ops_per_sample"] == messages
        assert metrics["bandwidth"]["mean"] == pytest.approx(1000 * metrics["message_rate"]["mean"])


def test_latency_is_half_a_round_trip():
    slow = {"SLOW_NODES": 0b10, "DELAY_US": 200_000}
    flags = ("--size", "4MiB", "--pages", "normal", "--samples", 3)
    [result] = run_json(APP, *flags, ranks=2, shims=FAULTS, env=slow).results
    assert 0.1 <= result["metrics"]["latency"]["mean"]
    assert result["metrics"]["latency"]["best"] < 0.2


def test_no_duplex_sample_finds_its_window_already_delivered():
    uneven = {"SLOW_NODES": 0b10, "DELAY_US": 5000, "VICTIM": 0, "NAP_US": 60_000}
    flags = ("--test", "duplex", "--size", 8, "--window", 4, *QUICK)
    [result] = run_json(APP, *flags, ranks=2, shims=FAULTS, env=uneven).results
    assert result["metrics"]["message_rate"]["best"] <= 2 * 4 / (4 * 0.005)


def test_an_empty_message_has_no_bandwidth():
    done = run_json(APP, "--test", "pingpong,stream,duplex", "--size", 0, *QUICK, ranks=2)
    metrics = [list(r["metrics"]) for r in done.results]
    assert metrics == [["latency"], ["message_rate"], ["message_rate"]]


def test_the_aggregate_is_all_bytes_over_an_interval_that_holds_the_slowest_pair():
    slow = {"SLOW_NODES": 0b1, "DELAY_US": 1000}
    flags = ("--test", "stream", "--size", 1000, "--window", 4, *QUICK)
    results = run_json(APP, *flags, ranks=6, shims=FAULTS, env=slow).results
    slowest = min(r["metrics"]["bandwidth"]["mean"] for r in results)
    for result in results:
        aggregate = result["metrics"]["aggregate_bandwidth"]["mean"]
        assert aggregate == pytest.approx(3 * 20 * 4 * 1000 / result["details"]["common_seconds"])
        assert aggregate <= 3 * slowest


def test_shared_memory_adds_nothing_to_the_networks_aggregate():
    done = run_json(APP, "--size", 8, "--pairing", "neighbors", *QUICK, ranks=12, nodes=4)
    counted = [(r["case"]["link"], r["details"]["aggregate_pairs"]) for r in done.results]
    assert sorted(counted) == [("inter-node", 2)] * 2 + [("intra-node", 4)] * 4


def test_huge_pages_are_confirmed_by_the_kernel():
    setting = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    if not setting.exists() or "[never]" in setting.read_text():
        pytest.skip("this kernel gives no transparent huge pages")
    [result] = run_json(APP, "--size", "1MiB", "--pages", "huge", "--samples", 5, ranks=2).results
    assert result["details"]["huge_fraction"] > 0
    assert ("no-huge-pages" in result["labels"]) == (result["details"]["huge_fraction"] < 1)


@pytest.mark.parametrize("rank", [0, 1])
def test_a_result_is_labelled_if_either_end_got_no_huge_pages(rank):
    env = {"VICTIM": rank, "NO_HUGE": 1}
    done = run_json(APP, "--size", "1MiB", "--samples", 5, ranks=2, shims=FAULTS, env=env)
    labelled = {r["case"]["pages"]: "no-huge-pages" in r["labels"] for r in done.results}
    assert labelled == {"normal": False, "huge": True}


def test_all_pairs_of_nodes_are_measured_by_one_rank_of_each():
    results = run_json(APP, "--pairing", "all", "--size", 8, *QUICK, ranks=10, nodes=5).results
    leaders = range(0, 10, 2)
    expected = [(a, b) for a in leaders for b in leaders if a < b]
    assert sorted(tuple(sorted(pair)) for pair in pairs(results)) == expected
    assert {r["case"]["link"] for r in results} == {"inter-node"}
    assert {r["details"]["round"] for r in results} == set(range(5))


def test_sampled_rounds_follow_the_seed_and_are_a_case_of_their_own():
    def sample(seed):
        flags = ("--pairing", "all", "--rounds", 2, "--seed", seed, "--size", 8)
        return run_json(APP, *flags, *QUICK, nodes=8).results

    results = sample(1)
    assert len(results) == 2 * 4
    assert all(r["case"]["rounds"] == 2 and "sampled" in r["labels"] for r in results)
    assert pairs(results) == pairs(sample(1)) != pairs(sample(2))


@pytest.mark.parametrize("nodes", [3, 4])
def test_the_smallest_sample_leaves_no_node_out(nodes):
    found = run_json(
        APP, "--pairing", "all", "--rounds", 1, "--size", 8, *QUICK, nodes=nodes
    ).results
    assert len(found) == 2
    assert {rank for pair in pairs(found) for rank in pair} == set(range(nodes))


def test_a_sample_of_rounds_does_not_pass_a_clause_about_all_pairs(tmp_path):
    contract = tmp_path / "contract.csv"
    contract.write_text(
        "id,miniapp,where,metric,stat,op,limit,unit\n"
        "ALL,mpi_pingpong,pairing=all size=8 pages=normal,latency,median,<=,100,s\n"
    )
    flags = ("--limits", contract, "--samples", 5)
    assert run(APP, *flags, nodes=4).last_line.startswith("RESULT: PASS")
    sampled = run(APP, *flags, "--rounds", 1, nodes=4)
    assert sampled.status == 1
    assert "put rounds=1 in the clause" in sampled.stderr


def test_all_pairs_on_one_node_is_skipped_with_the_reason():
    done = run_json(APP, "--pairing", "all", "--size", 8, *QUICK, ranks=2)
    assert done.status == 1
    assert [(r["status"], "one node" in r["reason"]) for r in done.results] == [("skipped", True)]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--size", "1:1PiB"), "--size"),
        (("--size", "8,1TiB"), "of memory is available"),
        (("--test", "stream", "--window", 0), "--window"),
        (("--rounds", 3), "rounds"),
        (("--tolerance", "0.1"), "give a percentage"),
        (("--tolerance", "ten"), "give a percentage"),
    ],
)
def test_a_bad_request_is_refused_once_before_measuring(flags, cause):
    done = run_json(APP, *flags, ranks=2)
    assert done.status == 1
    assert sum(cause in line for line in done.stderr.splitlines()) == 1
    assert not done.results
