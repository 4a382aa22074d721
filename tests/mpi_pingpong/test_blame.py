"""Slow nodes and links on a pretend cluster."""

import pytest

from support.launch import run, run_json

APP = "mpi_pingpong"
ALL_PAIRS = ("--pairing", "all", "--pages", "normal")


def mask(*ranks):
    return sum(1 << rank for rank in ranks)


def launch(*flags, runner=run_json, nodes=8, rails=1, **faults):
    env = faults | {"LATENCY_US": 500, "DELAY_US": 10_000}
    flags = (*ALL_PAIRS, "--size", 8, "--samples", 5, *flags)
    shims = ["mpi_pingpong_faults"]
    return runner(APP, *flags, nodes=nodes, ranks=nodes * rails, shims=shims, env=env)


def suspects(done):
    assert done.status == 0
    return sorted((s["kind"], *s["hosts"]) for s in done.records("suspect"))


def test_a_slow_node_is_named_with_its_evidence():
    done = launch(SLOW_NODES=mask(5))
    assert suspects(done) == [("node", "n5")]
    assert "measured again alone" in done.records("suspect")[0]["evidence"]
    assert len(done.results) == 28


def test_a_slow_link_is_named():
    assert suspects(launch(SLOW_LINK=mask(2, 6))) == [("link", "n2", "n6")]


def test_two_slow_nodes_of_eight_are_named():
    assert suspects(launch(SLOW_NODES=mask(0, 3))) == [("node", "n0"), ("node", "n3")]


def test_a_node_that_is_slow_in_two_cases_is_named_once_on_the_result_line():
    flags = ("--test", "pingpong,duplex", "--window", 1)
    done = launch(*flags, runner=run, nodes=4, SLOW_NODES=mask(1))
    assert done.stdout.count("comparable partners") == 1
    assert done.last_line.startswith("RESULT: VERIFIED")
    assert "n1" in done.last_line


def test_far_pairs_that_are_all_slower_are_no_suspects():
    done = launch(nodes=6, FAR_GROUP=mask(4, 5))
    assert suspects(done) == []
    assert any("more than one level" in line for line in done.records("end")[0]["remarks"])


def test_a_node_that_only_sends_slowly_is_named_by_a_stream():
    done = launch("--test", "stream", "--window", 1, SLOW_NODES=mask(3))
    assert suspects(done) == [("node", "n3")]


@pytest.mark.parametrize(
    ("ranks", "expected"), [((), []), ((5,), [("rail", "n2")]), ((4, 5), [("node", "n2")])]
)
def test_one_slow_rail_is_told_from_a_slow_node(ranks, expected):
    done = launch("--rails", "all", nodes=4, rails=2, SLOW_NODES=mask(*ranks))
    assert suspects(done) == expected
    assert [s.get("rail") for s in done.records("suspect")] == {(): [], (5,): [1]}.get(
        ranks, [None]
    )


@pytest.mark.parametrize("direction", ["forward", "reverse"])
@pytest.mark.parametrize(
    ("fault", "says"), [("SLOW_NODES", "slow sending to"), ("DEAF_NODES", "slow receiving from")]
)
def test_the_slow_direction_of_a_node_is_named(direction, fault, says):
    flags = ("--test", "stream", "--window", 1, "--direction", direction)
    done = launch(*flags, nodes=6, **{fault: mask(3)})
    assert suspects(done) == [("node", "n3")]
    assert says in done.records("suspect")[0]["evidence"]


def test_a_node_that_has_recovered_when_measured_alone_is_cleared():
    two_nodes = launch(nodes=2, COUNT=1).stderr
    messages_in_a_round = int(two_nodes.split("received ")[1].split()[0])
    done = launch(SLOW_NODES=mask(2), SLOW_UNTIL=7 * messages_in_a_round)
    assert suspects(done) == []
    assert any("fine alone" in line for line in done.records("end")[0]["remarks"])


def test_nobody_is_accused_in_twenty_healthy_runs():
    for seed in range(20):
        assert suspects(launch("--seed", seed)) == []


@pytest.mark.parametrize(
    ("nodes", "flags", "lack"), [(3, (), "nodes"), (4, ("--rounds", 2), "rounds")]
)
def test_with_too_little_to_go_on_it_says_so(nodes, flags, lack):
    done = launch(*flags, runner=run, nodes=nodes, SLOW_NODES=mask(1))
    assert f"too few {lack} to tell" in done.stdout
    assert "suspect" not in done.last_line
