"""What a clause on switches, rails or directions selects, and what it owes."""

import itertools
import random

import pytest

from acceptance.campaigns import (
    FABRIC,
    Tree,
    assert_result,
    flowed,
    pair,
    statistics,
)
from acceptance.test_fabric import (
    FAR,
    NEAR,
    RAILS,
    TWO,
    clause,
    healthy,
    judge,
    leaves,
    nodes,
)

LEAVES = Tree({f"top/leaf{number}": 2 for number in (1, 2, 3)})  # leaf10 and leaf11 are on leaf1


@pytest.mark.parametrize(
    ("where", "selects"),
    [
        ("hops=1", lambda a, b, _: a == b),
        ("hops>=3", lambda a, b, _: a != b),
        ("switch=leaf2", lambda a, b, _: 2 in (a, b)),
        ("peer_switch=leaf1", lambda a, b, _: 1 in (a, b)),
        ("switch=leaf[1-2] peer_switch=leaf3", lambda a, b, _: a < 3 == b),
        ("switch=leaf3 peer_switch=leaf[1-2]", lambda a, b, _: a < 3 == b),
        ("switch=leaf2 peer_switch=leaf2", lambda a, b, _: a == b == 2),
        ("rail=2", lambda a, b, rail: rail == 2),
    ],
)
def test_a_term_selects_its_pairs_whichever_end_is_named(campaign, where, selects):
    def chosen(a, b, rail):
        return selects(int(a[4]), int(b[4]), rail)

    def verdict(slow):
        records = LEAVES.results(slow, **RAILS)
        finished = judge(campaign, records, [clause(f"rails=all {where}")], "--format=json")
        return finished.records("verdict")[0]

    paths = [(*ends, rail) for ends, rail in itertools.product(LEAVES.pairs("all"), range(4))]
    others_slow = verdict(lambda *path: not chosen(*path))
    assert others_slow["verdict"] == "PASS"
    assert others_slow["matches"] == sum(chosen(*path) for path in paths)
    assert verdict(chosen)["verdict"] == "FAIL"


def test_a_host_on_a_named_switch_that_was_not_measured_is_owed(campaign):
    far = clause("pairing=far switch=A")
    near, whole = TWO.results(healthy, **NEAR), TWO.results(healthy, **FAR)
    assert_result(judge(campaign, near + whole, [far]), "PASS")
    finished = judge(campaign, near + whole[1:], [far])
    assert_result(finished, "INCOMPLETE")
    assert "not measured on 1 host: a0" in flowed(finished.stdout)


@pytest.mark.parametrize("switches", ["Z", "A,Z", "Z*"])
def test_an_unknown_switch_is_not_tested(campaign, switches):
    records = TWO.results(healthy)
    assert_result(judge(campaign, records, [clause("switch=A")]), "PASS")
    where = f'"switch={switches}"'
    finished = judge(campaign, records, [clause(where)])
    assert_result(finished, "INCOMPLETE")
    assert "NOT TESTED" in finished.stdout


@pytest.mark.parametrize("whole_launches", [0, 1])
def test_a_rail_that_a_node_lacks_in_its_last_launch_is_pointed_out(campaign, whole_launches):
    rails, whole = clause("rails=all"), TWO.results(healthy, **RAILS)
    twin = judge(campaign, whole, [rails])
    assert_result(twin, "PASS")
    assert twin.stderr == ""
    for _ in range(whole_launches):
        campaign.launch(*whole, **FABRIC)
    lost = nodes("b1", rails=[3])
    kept = [r for r in whole if not lost(*map(r["subject"].get, ["host", "peer", "rail"]))]
    campaign.launch(*kept, **FABRIC)
    assert "the last launch lacks a rail on b1" in campaign.signoff(clauses=[rails]).stderr


def test_a_rail_that_was_never_measured_on_a_node_is_owed(campaign):
    rails, whole = clause("rails=all"), TWO.results(healthy, **RAILS)
    assert_result(judge(campaign, whole, [rails]), "PASS")
    lost = nodes("b1", rails=[3])
    kept = [r for r in whole if not lost(*map(r["subject"].get, ["host", "peer", "rail"]))]
    finished = judge(campaign, kept, [rails])
    assert_result(finished, "INCOMPLETE")
    assert "fewer than 4 rails were measured on b1" in flowed(finished.stdout)


@pytest.mark.parametrize(("rails", "verdict"), [(4, "PASS"), (2, "NOT TESTED")])
def test_every_pair_is_owed_on_every_rail(campaign, rails, verdict):
    for sizes, count in (({"top/A": 2}, 4), ({"top/B": 2}, 4), ({"top/A": 2, "top/B": 2}, rails)):
        campaign.launch(*Tree(sizes).results(lambda *_: False, rails=count), **FABRIC)
    clause = "NET,mpi_pingpong,pairing=all rails=all,bandwidth,median,>=,9,GB/s,,"
    assert campaign.verdict(clause)["verdict"] == verdict


@pytest.mark.parametrize("where", ["hops=1", "switch=A"])
def test_a_run_without_a_topology_is_not_passed_over(campaign, where):
    tree = Tree({"top/A": 2})
    campaign.launch(*tree.results(lambda *_: False), **FABRIC)
    clause = f"NET,mpi_pingpong,{where},bandwidth,median,>=,9,GB/s,,"
    assert campaign.verdict(clause)["verdict"] == "PASS"
    (slow,) = tree.results(lambda *_: True)
    del (
        slow["details"],
        slow["case"]["hops"],
        slow["subject"]["switch"],
        slow["subject"]["peer_switch"],
    )
    campaign.launch(slow, **FABRIC)
    verdict = campaign.verdict(clause)
    assert verdict["verdict"] == "NOT TESTED"
    assert "run-0002.jsonl was run without a topology" in verdict["reason"]


@pytest.mark.parametrize(("jobs", "verdict"), [(1, "PASS"), (2, "NOT TESTED")])
def test_far_pairs_must_have_run_all_at_once(campaign, jobs, verdict):
    results = Tree({"top/A": 2, "top/B": 2}).results(lambda *_: False, "far")
    for job in range(jobs):
        campaign.launch(*results[job::jobs], **FABRIC)
    clause = "NET,mpi_pingpong,pairing=far,bandwidth,median,>=,9,GB/s,,"
    assert campaign.verdict(clause)["verdict"] == verdict


@pytest.mark.parametrize("seed", range(30))
def test_an_uplink_that_is_slow_one_way_pulls_no_node_from_a_sample_of_pairs(campaign, seed):
    tree, draw = Tree({f"top/{leaf}": 4 for leaf in "ABCDEF"}), random.Random(seed)
    both_ways = [
        tree.results(lambda a, b, _: "A" in tree.above(a, b), direction=way)
        for way in ("forward", "reverse")
    ]
    results = [draw.choice(ways) for ways in zip(*both_ways, strict=True) if draw.random() < 0.25]
    for one in results:
        one["case"]["direction"] = "forward"
    campaign.launch(*results, **FABRIC)
    assert campaign.pulled("NET,mpi_pingpong,test=stream,bandwidth,median,>=,9,GB/s,,") == ""


@pytest.mark.parametrize(("subjects", "verdict"), [(2, "PASS"), (3, "NOT TESTED")])
def test_a_pair_is_one_subject_on_all_its_rails(campaign, subjects, verdict):
    campaign.launch(*leaves(2, 2).results(healthy, "far", rails=4), **FABRIC)
    assert campaign.verdict(f"{clause('pairing=far')}{subjects}")["verdict"] == verdict


def test_a_launch_on_one_leaf_is_no_debt_once_far_pairs_have_run(campaign):
    results = leaves(2, 2).results(healthy, "far")
    skipped = {"subject": {"host": "a0"}, "status": "skipped", "reason": "all are below A"}
    case = {key: results[0]["case"][key] for key in ("size", "pages", "test", "pairing")}
    campaign.launch(results[0] | skipped | {"case": case}, **FABRIC)
    assert "all are below A" in campaign.verdict(clause("pairing=far"))["reason"]
    campaign.launch(*results, **FABRIC)
    assert campaign.verdict(clause("pairing=far"))["verdict"] == "PASS"


@pytest.mark.parametrize(("rails_back", "verdict"), [(4, "PASS"), (2, "NOT TESTED")])
@pytest.mark.parametrize(("pairing", "term"), [("all", "rails=all"), ("near", "pairing=near")])
def test_every_rail_is_owed_in_each_direction(campaign, pairing, term, rails_back, verdict):
    tree = Tree({"top/A": 2})
    for direction, rails in [("forward", 4), ("reverse", rails_back)]:
        campaign.launch(*tree.results(lambda *_: False, pairing, rails, direction), **FABRIC)
    where = f'"test=stream {term} direction=forward,reverse"'
    clause = f"NET,mpi_pingpong,{where},bandwidth,median,>=,9,GB/s,,"
    assert campaign.verdict(clause)["verdict"] == verdict


@pytest.mark.parametrize(("rails", "outcome"), [(4, "PASS"), (1, "INCOMPLETE")])
def test_near_pairs_owe_every_rail_that_other_nodes_had(campaign, rails, outcome):
    for leaf, count in [("A", 4), ("B", rails)]:
        campaign.launch(*Tree({f"top/{leaf}": 2}).results(healthy, "near", count), **FABRIC)
    done = campaign.signoff(clauses=[clause("pairing=near")])
    assert_result(done, outcome)
    assert ("fewer than 4 rails were measured on b0, b1" in flowed(done.stdout)) == (rails < 4)


@pytest.mark.parametrize(
    ("rails", "ranks_per_node", "warned"), [(4, "", False), (2, "", True), (2, 2, False)]
)
def test_rails_that_only_other_runs_had_are_pointed_out(campaign, rails, ranks_per_node, warned):
    tree = Tree({"top/A": 2})
    for pairing, count in [("all", 4), ("near", rails)]:
        results = tree.results(lambda *_: False, pairing, count)
        campaign.launch(*results, ranks_per_node=count, **FABRIC)
    clause = f"NET,mpi_pingpong,pairing=near,bandwidth,median,>=,9,GB/s,,,{ranks_per_node}"
    finished = campaign.signoff(clauses=[clause], columns=",ranks_per_node")
    assert_result(finished, "PASS")
    assert ("a0 was measured on 2 rails, and other runs had 4" in finished.stderr) == warned


@pytest.mark.parametrize(
    ("where", "verdict"),
    [
        ("pairing=all rails=all", "PASS"),
        ("pairing=all rails=all rail=1", "NOT TESTED"),
        ("pairing=all rails=all hops=3", "NOT TESTED"),
        ("pairing=all rails=all switch=A peer_switch=B", "NOT TESTED"),
        ("pairing=all rails=all host=a* peer=b*", "NOT TESTED"),
        ("pairing=far hops=3", "PASS"),
        ("pairing=far switch=A peer_switch=B", "PASS"),
    ],
)
def test_an_aggregate_counts_only_if_the_clause_is_about_all_its_pairs(campaign, where, verdict):
    tree = leaves(2, 2)
    campaign.launch(*tree.results(healthy, "all", 2), *tree.results(healthy, "far", 2), **FABRIC)
    found = campaign.verdict(f"NET,mpi_pingpong,{where},aggregate_bandwidth,mean,>=,30,GB/s,,")
    assert found["verdict"] == verdict
    assert ("for some of them limit bandwidth" in found["reason"]) == (verdict != "PASS")


@pytest.mark.parametrize("pairing", ["all rails=all", "near"])
@pytest.mark.parametrize(("nics", "outcome"), [(4, "PASS"), (3, "INCOMPLETE")])
def test_a_nic_that_serves_two_rails_stands_for_no_missing_one(campaign, pairing, nics, outcome):
    campaign.launch(*leaves(2).results(healthy, pairing.split()[0], 4), **FABRIC)
    results = leaves(2).results(healthy, pairing.split()[0], 4)
    for result in results:
        result["details"]["peer_nic"] = f"mlx5_{result['subject']['rail'] % nics}"
    campaign.launch(*results, **FABRIC)
    clause = f"NET,mpi_pingpong,pairing={pairing},bandwidth,median,>=,9,GB/s,,"
    finished = campaign.signoff(clauses=[clause])
    assert_result(finished, outcome)
    assert ("fewer than 4 NICs on a1" in flowed(finished.stdout)) == (nics < 4)


@pytest.mark.parametrize(
    ("slow_way", "outcome"), [("", "PASS"), ("forward", "INCOMPLETE"), ("reverse", "INCOMPLETE")]
)
def test_a_direction_that_is_slow_for_all_is_no_reference(campaign, slow_way, outcome):
    tree, results = leaves(4, 4), []
    for way in ("forward", "reverse"):
        results += tree.results(healthy, "far", direction=way, gbs=3 if way == slow_way else 10)
    campaign.launch(*results, **FABRIC)
    where = '"test=stream pairing=far direction=forward,reverse"'
    finished = campaign.signoff(clauses=[f"NET,mpi_pingpong,{where},bandwidth,median,>=,90,%,,"])
    assert_result(finished, outcome)
    assert ("at 30.0 % in one direction" in flowed(finished.stdout)) == bool(slow_way)


@pytest.mark.parametrize(
    ("shift", "across", "outcome"),
    [(0, "median", "PASS"), (1, "median", "INCOMPLETE"), (1, "worst", "PASS")],
)
def test_launches_on_other_nics_do_not_outvote_each_other(campaign, shift, across, outcome):
    for launch in range(3):
        results = leaves(2).results(healthy, "near", 4)
        for result in results:
            result["details"]["nic"] = f"mlx5_{(result['subject']['rail'] + shift * launch) % 4}"
        campaign.launch(*results, **FABRIC)
    clause = f"NET,mpi_pingpong,pairing=near,bandwidth,median,>=,9,GB/s,,,{across}"
    finished = campaign.signoff(clauses=[clause], columns=",across")
    assert_result(finished, outcome)
    assert ("a0 had mlx5_0 in one launch and mlx5_1" in flowed(finished.stdout)) == (
        outcome != "PASS"
    )


@pytest.mark.parametrize(
    ("in_its_place", "where", "outcome"),
    [
        ("mlx5_1", "", "PASS"),
        ("mlx5_0", "", "INCOMPLETE"),
        (None, "", "INCOMPLETE"),
        (None, "host=a0", "PASS"),
    ],
)
def test_a_loop_over_nics_owes_each_node_all_of_them(campaign, in_its_place, where, outcome):
    for nic, on_a2 in [("mlx5_0", "mlx5_0"), ("mlx5_1", in_its_place)]:
        results = leaves(3 if on_a2 else 2).results(healthy)
        for result in results:
            last = result["subject"]["peer"] == "a2"
            result["details"] |= {"nic": nic, "peer_nic": on_a2 if last else nic}
        campaign.launch(*results, ranks_per_node=1, **FABRIC)
    clause = f"NET,mpi_pingpong,pairing=all {where},bandwidth,median,>=,9,GB/s,,,worst"
    finished = campaign.signoff(clauses=[clause], columns=",across")
    assert_result(finished, outcome)
    assert ("a2 was measured on 1 NIC" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize(
    ("unnamed", "outcome"), [(["nic", "peer_nic"], "PASS"), (["peer_nic"], "INCOMPLETE")]
)
def test_a_node_that_names_no_nic_beside_others_that_do_is_not_tested(campaign, unnamed, outcome):
    results = leaves(2).results(healthy, "near", 4)
    for result, key in itertools.product(results, unnamed):
        del result["details"][key]
    campaign.launch(*results, ranks_per_node=4, **FABRIC)
    clause = "NET,mpi_pingpong,pairing=near,bandwidth,median,>=,9,GB/s,,"
    assert_result(campaign.signoff(clauses=[clause]), outcome)


@pytest.mark.parametrize(("swapped", "outcome"), [(False, "PASS"), (True, "INCOMPLETE")])
def test_both_directions_last_for_the_whole_soak(campaign, swapped, outcome):
    for minute, way in itertools.product(range(11), ["forward", "reverse"]):
        tree = leaves(2)
        if swapped and minute > 0 and way == "reverse":
            tree.hosts.reverse()
        started = f"2026-01-01T00:{minute:02}:00Z"
        campaign.launch(*tree.results(healthy, "near", direction=way), started=started, **FABRIC)
    where = '"test=stream pairing=near direction=forward,reverse"'
    clause = f"NET,mpi_pingpong,{where},bandwidth,median,>=,9,GB/s,,,10min"
    finished = campaign.signoff(clauses=[clause], columns=",duration")
    assert_result(finished, outcome)
    assert ("a1 sent to a0 in only 1 launch" in flowed(finished.stdout)) == swapped


@pytest.mark.parametrize(
    ("where", "warned"),
    [
        ("host=a0 peer=a1", False),
        ("host=a1 peer=a0", True),
        ("host=a1 peer=a0 direction=forward,reverse", False),
    ],
)
def test_a_clause_whose_host_never_sent_is_pointed_out(campaign, where, warned):
    for direction in ("forward", "reverse"):
        results = Tree({"top/A": 2}).results(lambda *_: False, direction=direction)
        campaign.launch(*results, **FABRIC)
    clause = f'NET,mpi_pingpong,"test=stream {where}",bandwidth,median,>=,9,GB/s,,'
    finished = campaign.signoff(clauses=[clause])
    assert (finished.status, "only a0 -> a1 was measured" in finished.stderr) == (0, warned)


@pytest.mark.parametrize(("launches", "warned"), [(["a", "b"], False), (["ab"], True)])
def test_a_sum_over_the_nodes_shared_memory_is_pointed_out(campaign, launches, warned):
    metrics = {"metrics": {"aggregate_bandwidth": statistics(9e9, "B/s")}}
    for hosts in launches:
        campaign.launch(*(pair(host, host) | metrics for host in hosts), metrics=FABRIC["metrics"])
    clause = "SHM,mpi_pingpong,link=intra-node,aggregate_bandwidth,mean,>=,5,GB/s,,"
    finished = campaign.signoff(clauses=[clause])
    assert_result(finished, "PASS")
    assert ("sum over the shared memory of 2 nodes" in finished.stderr) == warned


@pytest.mark.parametrize(("last", "warned"), [("bd", False), ("ad", True)])
def test_a_host_that_is_in_every_pair_of_a_percentage_is_pointed_out(campaign, last, warned):
    for ends in ("ab", "ac", last):
        campaign.launch(pair(*ends))
    finished = campaign.signoff(clauses=["NET,mpi_pingpong,,latency,median,<=,110,%,,"])
    assert_result(finished, "PASS")
    assert ("a is in every pair" in finished.stderr) == warned


@pytest.mark.parametrize(
    ("where", "figure", "says"),
    [
        ("test=stream rails=first direction=forward", "bandwidth,median", ""),
        ("test=stream rails=first", "bandwidth,median", "a1 only received"),
        ("test=stream direction=forward", "bandwidth,median", "only one of a node's 2 ranks"),
        ("test=stream rails=first direction=forward", "aggregate_bandwidth,mean", ""),
        ("test=stream rails=first direction=forward", "aggregate_bandwidth,worst", "is its mean"),
    ],
)
def test_a_clause_that_tests_less_than_it_seems_to_is_pointed_out(campaign, where, figure, says):
    results = Tree({"A": 2}).results(lambda *_: False, direction="forward")
    campaign.launch(*results, **FABRIC, ranks=4, ranks_per_node=2)
    row = f"NET,mpi_pingpong,{where},{figure},>=,5,GB/s,,,2"
    finished = campaign.signoff(clauses=[row], columns=",ranks_per_node")
    assert_result(finished, "PASS")
    assert says in finished.stderr if says else finished.stderr == ""


@pytest.mark.parametrize(
    ("where", "labels", "says"),
    [
        ("ranks=4 rails=first", [], ""),
        ("ranks=4", [], "only one of a node's 2 ranks"),
        ("ranks=4 rails=first", ["idle-ranks"], "its ranks term counts them"),
        ("rails=first", ["idle-ranks"], ""),
    ],
)
def test_so_is_a_term_that_counts_ranks_which_did_not_play(campaign, where, labels, says):
    (result,) = Tree({"A": 2}).results(lambda *_: False)
    result["case"]["ranks"] = 4
    declared = FABRIC | {"observed": [*FABRIC["observed"], "ranks"]}
    campaign.launch(result | {"labels": labels}, **declared, ranks=4, ranks_per_node=2)
    finished = campaign.signoff(clauses=[f"NET,mpi_pingpong,{where},bandwidth,median,>=,5,GB/s,,"])
    assert_result(finished, "PASS")
    assert says in flowed(finished.stderr) if says else finished.stderr == ""


@pytest.mark.parametrize("reordered", [False, True])
def test_a_clause_for_each_direction_that_went_one_way_is_pointed_out(campaign, reordered):
    tree, rows = Tree({"A": 2}), []
    for direction in ("forward", "reverse"):
        campaign.launch(*tree.results(lambda *_: False, direction=direction), **FABRIC)
        where = f"test=stream direction={direction}"
        rows.append(f"{direction},mpi_pingpong,{where},bandwidth,median,>=,5,GB/s,,")
        if reordered:
            tree.hosts.reverse()
    finished = campaign.signoff(clauses=rows)
    assert_result(finished, "PASS")
    assert ("a0 sent to a1 in both directions" in finished.stderr) == reordered


def test_a_percentile_of_an_aggregate_says_why_it_cannot_be_had(campaign):
    campaign.launch(*Tree({"A": 2}).results(lambda *_: False), **FABRIC)
    found = campaign.verdict("NET,mpi_pingpong,,aggregate_bandwidth,p99,>=,5,GB/s,,")
    assert "a launch has only one aggregate" in found["reason"]
