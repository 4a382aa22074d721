"""signoff on a known fabric: which part it names."""

import random

import pytest

from acceptance.campaigns import (
    FABRIC,
    Tree,
    all_pairs,
    assert_result,
    flowed,
    pair,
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
