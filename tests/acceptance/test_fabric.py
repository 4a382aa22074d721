"""signoff on a known fabric: which part it names, and what a clause on switches or rails means."""

import itertools
import random

import pytest

from acceptance.campaigns import (
    FABRIC,
    Tree,
    all_pairs,
    assert_result,
    flowed,
    pair,
    statistics,
    suspect,
)


def leaves(*sizes, **options):
    return Tree(
        {f"top/{name}": size for name, size in zip("ABCDEFGH", sizes, strict=False)}, **options
    )


TWO, THREE = leaves(4, 4), leaves(4, 4, 4)
PODS = Tree({f"top/{leaf}": 3 for leaf in ["P/A", "P/B", "Q/C", "Q/D", "R/E", "R/F"]})


def healthy(*_):
    return False


def nodes(*hosts, rails=range(4)):
    return lambda a, b, rail: (a in hosts or b in hosts) and rail in rails


def either(*faults):
    return lambda *path: any(fault(*path) for fault in faults)


def clause(where="", limit=8, unit="GB/s", metric="bandwidth", name="NET", launches=""):
    return f"{name},mpi_pingpong,{where},{metric},mean,>=,{limit},{unit},{launches},"


def aggregate(where, limit):
    return clause(where, limit, metric="aggregate_bandwidth")


def judge(campaign, records, clauses, *arguments):
    """One launch, in a folder of its own."""
    folder = f"results-{campaign.runs}"
    campaign.launch(*records, into=folder, **FABRIC)
    return campaign.signoff(*arguments, clauses=clauses, results=[folder])


def parts_in(finished):
    """As "switch A B", "rail a0 2" and "link a0 b0"."""
    return {
        " ".join([s["kind"], *s.get("switches", []), *s["hosts"], str(s.get("rail", ""))]).strip()
        for s in finished.records("suspect")
    }


def named(campaign, records, *clauses):
    return parts_in(judge(campaign, records, clauses, "--format=json"))


def blamed(campaign, tree, fault, *clauses, launches=({},)):
    """What is named for the fault. The healthy twin must pass, with nothing named."""
    clauses = clauses or [clause()]

    def records(slow):
        return [record for options in launches for record in tree.results(slow, **options)]

    twin = judge(campaign, records(healthy), clauses, "--format=json")
    assert (twin.status, parts_in(twin)) == (0, set())
    finished = judge(campaign, records(fault), clauses, "--format=json")
    assert finished.status == 5
    return parts_in(finished)


FAR, NEAR, RAILS = {"pairing": "far"}, {"pairing": "near"}, {"rails": 4}
EACH_UNIT = pytest.mark.parametrize("limit", [(8, "GB/s"), (90, "%")])


@EACH_UNIT
@pytest.mark.parametrize("sizes", [(4, 4, 4), (2, 2, 2), (9, 3, 2), (2, 9, 1), (3, 1, 1, 8)])
def test_a_slow_uplink_is_named_and_pulls_no_node(campaign, sizes, limit):
    tree = leaves(*sizes)
    assert blamed(campaign, tree, tree.crosses("A"), clause("", *limit)) == {"switch A"}


@EACH_UNIT
def test_a_slow_uplink_is_named_from_one_round_of_far_pairs(campaign, limit):
    far = clause("pairing=far", *limit)
    assert blamed(campaign, THREE, THREE.crosses("B"), far, launches=[FAR]) == {"switch B"}


def test_two_slow_uplinks_do_not_accuse_the_large_leaf_that_talks_to_both(campaign):
    tree = leaves(6, 6, 8, 1)
    assert blamed(campaign, tree, tree.crosses("A", "B")) == {"switch A", "switch B"}


@EACH_UNIT
@pytest.mark.parametrize("switch", ["Q", "C"])
def test_a_slow_uplink_is_named_at_its_own_level(campaign, switch, limit):
    assert blamed(campaign, PODS, PODS.crosses(switch), clause("", *limit)) == {f"switch {switch}"}


def test_a_few_lucky_paths_do_not_move_the_blame_down_to_the_leaves(campaign):
    def fault(a, b, rail):
        return PODS.crosses("Q")(a, b, rail) and (a, b) != ("a0", "c0")

    assert blamed(campaign, PODS, fault, clause("hops=5")) == {"switch Q"}


@pytest.mark.parametrize("dealt", [False, True])
@pytest.mark.parametrize("outward", [False, True])
def test_an_uplink_that_is_slow_one_way_is_named(campaign, dealt, outward):
    tree = leaves(4, 4, 4, dealt=dealt)

    def fault(a, b, _):
        return "B" in (tree.above(a, b) if outward else tree.above(b, a))

    for direction in ["forward", "reverse"]:
        one_way = clause(f"test=stream direction={direction}")
        launches = [{"direction": direction}]
        assert blamed(campaign, tree, fault, one_way, launches=launches) == {"switch B"}


@pytest.mark.parametrize("dealt", [False, True])
def test_a_node_that_is_slow_to_send_is_pulled(campaign, dealt):
    tree, forward = leaves(3, 3, 3, dealt=dealt), {"direction": "forward"}
    sending = blamed(
        campaign, tree, lambda a, *_: a == "b1", clause("test=stream"), launches=[forward]
    )
    assert sending == {"node b1"}


@pytest.mark.parametrize("addresses", [["top/A", "top/B"], ["A", "B"]])
def test_with_two_leaves_both_are_named(campaign, addresses):
    tree = Tree(dict(zip(addresses, [5, 3], strict=True)))
    assert blamed(campaign, tree, tree.crosses("A")) == {"switch A B"}
    text = flowed(judge(campaign, tree.results(tree.crosses("A")), [clause()]).stdout)
    assert "Switches to check: A or B: fails NET (on 15 of 15 paths" in text
    assert "the evidence cannot tell them apart" in text


@EACH_UNIT
@pytest.mark.parametrize("host", ["a1", "b1"])
def test_a_slow_node_and_a_slow_uplink_are_both_named(campaign, host, limit):
    fault = either(nodes(host), THREE.crosses("B"))
    assert blamed(campaign, THREE, fault, clause("", *limit)) == {f"node {host}", "switch B"}


@pytest.mark.parametrize(
    ("sizes", "hosts"),
    [((2, 1), "a0"), ((2, 2), "a0 b1"), ((2, 2, 2), "a0 b0 c0"), ((3, 3), "a0 a1"), ((5,), "a2")],
)
def test_slow_nodes_on_small_leaves_are_pulled(campaign, sizes, hosts):
    expected = {f"node {host}" for host in hosts.split()}
    assert blamed(campaign, leaves(*sizes), nodes(*hosts.split())) == expected


def test_a_node_that_misses_only_on_long_paths_is_pulled_if_its_leaf_mates_do_not(campaign):
    def fault(a, b, rail):
        return nodes("a1")(a, b, rail) and a[0] != b[0]

    assert blamed(campaign, leaves(8, 4), fault) == {"node a1"}


def test_one_lucky_pair_does_not_clear_a_slow_node(campaign):
    def fault(a, b, rail):
        return nodes("a1")(a, b, rail) and b != "c0"

    assert blamed(campaign, THREE, fault) == {"node a1"}


@pytest.mark.parametrize("seed", range(4))
def test_misses_scattered_over_long_paths_pull_only_the_slow_node(campaign, seed):
    tree, draw = leaves(*[8] * 8), random.Random(seed)
    pairs = sorted({*draw.sample(tree.pairs("all"), 200), *tree.pairs("near")})
    tree.pairs = lambda _: pairs
    fault = either(nodes("d3"), lambda a, b, _: a[0] != b[0] and draw.random() < 0.35)
    found = blamed(campaign, tree, fault, clause("pairing=far"), launches=[FAR])
    assert {part for part in found if part.startswith("node")} == {"node d3"}


def test_a_node_alone_on_its_leaf_is_not_told_from_it(campaign):
    tree = leaves(4, 4, 1)
    assert blamed(campaign, tree, nodes("c0")) == {"switch C c0"}
    finished = judge(campaign, tree.results(nodes("c0")), [clause()])
    assert "switch C or node c0: fails NET" in finished.stdout


def test_a_leaf_that_is_slow_throughout_is_named_and_its_nodes_stay(campaign):
    assert blamed(campaign, THREE, nodes("b0", "b1", "b2", "b3")) == {"switch B"}


@pytest.mark.parametrize(
    ("tree", "fault", "says"),
    [
        (THREE, THREE.crosses("A", "B", "C"), "on every path of 3 hops"),
        (PODS, PODS.crosses("P", "Q", "R"), "on every path of 5 hops"),
        (TWO, lambda *_: True, "on every path within a leaf"),
        (
            leaves(*[3] * 6),
            lambda a, b, _: a[0] != b[0] and (a, b) != ("a0", "b0"),
            "on most paths between switches",
        ),
    ],
)
def test_misses_everywhere_accuse_no_part(campaign, tree, fault, says):
    assert blamed(campaign, tree, fault) == set()
    finished = judge(campaign, tree.results(fault), [clause()], "--html=report.html")
    assert "no part is accused" in finished.stdout
    assert says in flowed(finished.stdout)
    assert says in (campaign.folder / "report.html").read_text()


def test_a_slow_node_is_pulled_even_where_every_long_path_misses(campaign):
    assert blamed(campaign, THREE, either(nodes("c1"), THREE.crosses(*"ABC"))) == {"node c1"}


def test_where_all_far_pairs_miss_and_share_an_uplink_it_is_mentioned(campaign):
    tree = leaves(4, 2, 2)
    far = clause("pairing=far")
    assert blamed(campaign, tree, tree.crosses("A"), far, launches=[FAR]) == set()
    finished = judge(campaign, tree.results(tree.crosses("A"), **FAR), [far])
    assert "what they share: the uplink of A" in flowed(finished.stdout)


def test_one_slow_far_pair_is_listed_unless_something_explains_it(campaign):
    far, near = clause("pairing=far"), clause("pairing=near", name="NEAR")
    assert blamed(campaign, TWO, nodes("a1"), far, launches=[FAR | RAILS]) == {"link a1 b1"}
    assert blamed(campaign, TWO, nodes("a1"), far, near, launches=[FAR, NEAR]) == {"node a1"}
    assert named(campaign, [*TWO.results(nodes("a1"), **FAR), suspect("node", "a1")], far) == {
        "node a1"
    }


def test_slow_nodes_that_one_clause_shows_do_not_pass_for_an_uplink_in_another(campaign):
    tree = leaves(2, 6, 8)  # Both nodes of A have their far partners on C.
    clauses = clause("pairing=far"), clause("pairing=near", name="NEAR")
    found = blamed(campaign, tree, nodes("c0", "c1"), *clauses, launches=[FAR, NEAR])
    assert found == {"node c0", "node c1"}


@pytest.mark.parametrize(
    ("rails", "expected"),
    [([2], {"rail b1 2"}), ([0, 3], {"rail b1 0", "rail b1 3"}), ([0, 1, 3], {"node b1"})],
)
def test_a_node_is_pulled_only_if_most_of_its_rails_are_slow(campaign, rails, expected):
    fault = nodes("b1", rails=rails)
    assert blamed(campaign, TWO, fault, clause("rails=all"), launches=[RAILS]) == expected
    each = [clause(f"rails=all rail={rail}", name=f"RAIL-{rail}") for rail in range(4)]
    assert blamed(campaign, TWO, fault, *each, launches=[RAILS]) == expected


def test_a_slow_rail_of_a_lone_node_is_not_laid_at_its_switch(campaign):
    fault = nodes("c0", rails=[1])
    found = blamed(campaign, leaves(3, 3, 1), fault, clause("rails=all"), launches=[RAILS])
    assert found == {"rail c0 1"}


def test_a_slow_first_rail_pulls_its_node_only_if_the_others_are_no_better(campaign):
    clauses = clause(), clause("pairing=far", name="FAR")
    launches = [{}, FAR | RAILS]
    assert blamed(campaign, TWO, nodes("a1"), *clauses, launches=launches) == {"node a1"}
    first = nodes("a1", rails=[0])
    assert blamed(campaign, TWO, first, *clauses, launches=launches) == {"rail a1 0"}


def test_an_uplink_that_is_slow_on_one_rail_keeps_that_rail(campaign):
    def fault(a, b, rail):
        return rail == 1 and THREE.crosses("B")(a, b, rail)

    assert blamed(campaign, THREE, fault, clause("rails=all"), launches=[RAILS]) == {"switch B 1"}


def test_a_slow_link_keeps_its_rail(campaign):
    def fault(*path):
        return path == ("a0", "b2", 3)

    assert blamed(campaign, TWO, fault, clause("rails=all"), launches=[RAILS]) == {"link a0 b2 3"}


def test_mixed_faults_are_told_apart_in_sampled_rounds(campaign):
    tree = Tree({f"top/{'PQRS'[i // 4]}/{leaf}": 8 for i, leaf in enumerate("ABCDEFGHIJKLMNOT")})
    draw = random.Random(1)
    rounds = [draw.sample(tree.hosts, len(tree.hosts)) for _ in range(12)]
    tree.pairs = lambda _: sorted(
        {(*sorted(r[i : i + 2]),) for r in rounds for i in range(0, 128, 2)}
    )
    fault = either(tree.crosses("B", "R"), nodes("e3", "n5"), nodes("g0", rails=[1]))
    where = clause("pairing=far")
    found = blamed(campaign, tree, fault, where, launches=[FAR | {"rails": 2}])
    assert found == {"switch B", "switch R", "node e3", "node n5", "rail g0 1"}


@pytest.mark.parametrize(
    ("fault", "record", "expected"),
    [
        (TWO.crosses("A"), suspect("switch", switches=["A"]), "switch A"),
        (TWO.crosses("A"), suspect("switch", switches=["B", "A"]), "switch A B"),
        (nodes("a1", rails=[2]), suspect("rail", "a1", rail=2), "rail a1 2"),
        (healthy, suspect("switch", "a1", switches=["A"]), "switch A a1"),
        (healthy, suspect("link", "b0", "a1", rail=1), "link a1 b0 1"),
    ],
)
def test_a_recorded_part_explains_its_pairs_and_pulls_no_node(campaign, fault, record, expected):
    records = [*TWO.results(fault, **FAR, **RAILS), record]
    assert named(campaign, records, clause("pairing=far")) == {expected}


def test_a_recorded_rail_explains_no_pair_on_another_rail(campaign):
    records = [*TWO.results(nodes("a1", rails=[0]), **FAR, **RAILS), suspect("rail", "a1", rail=2)]
    assert named(campaign, records, clause("pairing=far")) == {"rail a1 2", "link a1 b1 0"}


@pytest.mark.parametrize("kind", ["cable", "rail", "switch", "link"])
def test_a_suspect_of_an_unknown_kind_or_form_pulls_nobody(campaign, kind):
    campaign.launch(pair("a", "b"), suspect(kind, "a"))
    assert campaign.pulled() == ""
    assert f"a suspect of the kind '{kind}'" in campaign.signoff().stderr


def test_a_wrong_answer_on_every_path_through_an_uplink_names_it(campaign):
    wrong = {"status": "wrong", "reason": "corrupt"}
    records = THREE.results(healthy)
    assert named(campaign, records) == set()
    damaged = [
        r | wrong if THREE.crosses("C")(r["subject"]["host"], r["subject"]["peer"], 0) else r
        for r in records
    ]
    assert named(campaign, damaged) == {"switch C"}


@pytest.mark.parametrize(
    ("tree", "fault", "pairing", "expected"),
    [
        (TWO, nodes("a1"), "far", {"link a1 b1"}),
        (TWO, nodes("a1"), "all", {"node a1"}),
        (THREE, THREE.crosses("B"), "far", {"switch B"}),
        (TWO, TWO.crosses("A"), "far", {"switch A B"}),
        (THREE, THREE.crosses(*"ABC"), "far", set()),
        (TWO, lambda *_: True, "near", set()),
    ],
)
def test_a_missed_aggregate_is_laid_at_the_pairs_that_stand_out(
    campaign, tree, fault, pairing, expected
):
    limit = aggregate(f"pairing={pairing}", 8 * len(tree.pairs(pairing)))
    assert blamed(campaign, tree, fault, limit, launches=[{"pairing": pairing}]) == expected


def test_a_slow_pair_does_not_hide_a_bisection_that_would_miss_without_it(campaign):
    limit = aggregate("pairing=far", 32)
    assert named(campaign, TWO.results(healthy, **FAR), limit) == set()
    assert named(campaign, TWO.results(nodes("a1"), **FAR, gbs=5), limit) == {"switch A B"}


def test_every_report_lists_switches_and_rails_and_their_names_stay_text(campaign):
    tree = Tree({"top/A": 3, "top/B": 3, "top/<b>=\x1b": 3})
    tree.addresses = {host.replace("<b>=\x1b", "c"): at for host, at in tree.addresses.items()}
    tree.hosts = list(tree.addresses)
    rails = clause("rails=all")
    clean = judge(campaign, tree.results(healthy, **RAILS), [rails])
    assert "check" not in clean.stdout
    fault = either(tree.crosses("<b>=\x1b"), nodes("a1", rails=[2]))
    campaign.launch(*tree.results(fault, **RAILS), **FABRIC)

    finished, page = campaign.page(clauses=[rails])
    assert "Switches to check: <b>=?: fails NET (on 18 of 18" in flowed(finished.stdout)
    assert "Rails to check: a1 rail 2: NIC mlx5_2, fails NET" in flowed(finished.stdout)
    assert finished.last_line.endswith("; check: switch <b>=?, a1 rail 2)")
    assert "Nodes to pull None. Switches to check Switch Evidence <b>=" in page.text
    assert "Rails to check Rail Evidence a1 rail 2 NIC mlx5_2" in page.text
    assert campaign.pulled(rails) == ""


def without_topology(records):
    return [
        r
        | {"details": {}, "case": {k: v for k, v in r["case"].items() if k != "hops"}}
        | {"subject": {k: v for k, v in r["subject"].items() if "switch" not in k}}
        for r in records
    ]


def test_without_topology_nodes_and_rails_are_still_told_apart(campaign):
    def found(fault, **options):
        records = without_topology(TWO.results(fault, **options))
        return named(campaign, records, clause("rails=all" if options else ""))

    assert found(healthy) == found(healthy, **RAILS) == set()
    assert found(nodes("a1")) == found(nodes("a1"), **RAILS) == {"node a1"}
    assert found(nodes("a1", rails=[3]), **RAILS) == {"rail a1 3"}
    assert found(lambda *path: path == ("a0", "b0", 0)) == {"link a0 b0"}


def old_results(tree, slow):
    return all_pairs(tree.hosts, lambda a, b: 8 / (5e3 if slow(a, b, 0) else 10e3))


@pytest.mark.parametrize(
    ("fault", "expected"),
    [(healthy, set()), (THREE.crosses("B"), {"switch B"}), (nodes("c2"), {"node c2"})],
)
def test_newer_files_place_the_hosts_of_older_ones(campaign, fault, expected):
    campaign.launch(*old_results(THREE, fault))
    campaign.launch(*THREE.results(fault, **FAR), **FABRIC)
    finished = campaign.signoff("--format=json", clauses=[clause()])
    assert (finished.status, parts_in(finished)) == (5 if expected else 0, expected)


@pytest.mark.parametrize("term", ["hops=3", "hops>=1", "switch=A", "peer_switch=*", "rail=0"])
def test_results_that_lack_a_key_do_not_pass_a_clause_on_it(campaign, term):
    assert_result(judge(campaign, TWO.results(healthy), [clause(term)]), "PASS")
    campaign.launch(*old_results(TWO, healthy))
    old_only = campaign.signoff(clauses=[clause(term)])
    assert old_only.status == 1
    assert "has no such key" in old_only.stderr
    campaign.launch(*TWO.results(healthy, **FAR), **FABRIC)
    assert campaign.verdict(clause(term))["verdict"] == "NOT TESTED"
    if not term.startswith("rail"):
        unplaced = without_topology(TWO.results(healthy))
        assert_result(judge(campaign, unplaced, [clause(term)]), "INCOMPLETE")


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


def test_a_percentile_of_an_aggregate_says_why_it_cannot_be_had(campaign):
    campaign.launch(*Tree({"A": 2}).results(lambda *_: False), **FABRIC)
    found = campaign.verdict("NET,mpi_pingpong,,aggregate_bandwidth,p99,>=,5,GB/s,,")
    assert "a launch has only one aggregate" in found["reason"]
