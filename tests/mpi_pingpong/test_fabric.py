"""Near and far pairs, rails, directions and the bound on time, on a pretend cluster."""

import itertools

import pytest

from support.launch import command_line, finish, run, run_json, start

APP = "mpi_pingpong"
SMALL = ("--size", 8, "--pages", "normal")
QUICK = (*SMALL, "--samples", 5)
FAULTS = ["mpi_pingpong_faults"]
HEADER = "id,miniapp,where,metric,stat,op,limit,unit,forbid,samples\n"


@pytest.fixture
def tree(tmp_path):
    """tree("0-2", "3-4") gives the flags for leaves s0 and s1, with n0 to n2 on the first."""

    def write(*leaves):
        lines = [f"SwitchName=s{i} Nodes=n[{nodes}]" for i, nodes in enumerate(leaves)]
        lines.append(f"SwitchName=top Switches=s[0-{len(leaves) - 1}]")
        (tmp_path / "topology.conf").write_text("\n".join(lines))
        return "--topology", tmp_path / "topology.conf"

    return write


@pytest.fixture
def limits(tmp_path):
    def write(where, forbid="", samples="", stat="median", limit=1, allow=""):
        row = (
            f"NET,{APP},size=8 pages=normal {where},latency,{stat},<=,{limit},s,{forbid},{samples}"
        )
        (tmp_path / "contract.csv").write_text(HEADER.replace("\n", ",allow\n") + f"{row},{allow}")
        return "--limits", tmp_path / "contract.csv"

    return write


def ends(result):
    return result["subject"]["host"], result["subject"]["peer"]


def verdict(done):
    return done.records("verdict")[0]["verdict"]


@pytest.mark.parametrize("pairing", ["near", "far"])
def test_without_a_topology_nothing_is_guessed(pairing, limits, tree):
    contract = limits(f"pairing={pairing}")
    done = run_json(APP, *contract, nodes=4)
    assert [r["status"] for r in done.results] == ["skipped"]
    assert "needs the topology" in done.results[0]["reason"]
    assert verdict(done) == "NOT TESTED"
    assert verdict(run_json(APP, *contract, *tree("0-1", "2-3"), nodes=4)) == "PASS"


def test_an_address_that_the_launcher_copied_to_every_node_is_no_topology():
    env = {"SLURM_TOPOLOGY_ADDR": "top.s0.n0", "SLURM_TOPOLOGY_ADDR_PATTERN": "switch.switch.node"}
    done = run_json(APP, "--pairing", "near", *QUICK, nodes=2, env=env)
    assert "the launcher copied it" in done.results[0]["reason"]


def test_a_job_on_one_leaf_has_no_bisection(tree):
    done = run_json(APP, "--pairing", "far", *QUICK, *tree("0-3", "4-7"), nodes=4)
    assert [r["status"] for r in done.results] == ["skipped"]
    assert "every node is below s0" in done.results[0]["reason"]


def test_a_node_that_the_file_lacks_is_refused_before_any_work(tree):
    done = run_json(APP, *QUICK, *tree("0", "1-2"), nodes=4)
    assert (done.status, done.results) == (1, [])
    assert "has no switch for n3" in done.stderr


@pytest.mark.parametrize(
    ("leaves", "crossing"), [(("0-2", "3-4", "5"), 3), (("0-3", "4", "5"), 2), (("0-4", "5"), 1)]
)
def test_far_crosses_the_top_with_as_many_pairs_as_can_be(tree, leaves, crossing):
    done = run_json(APP, "--pairing", "far", *QUICK, *tree(*leaves), nodes=6)
    assert {r["case"]["hops"] for r in done.results} == {3}
    assert {r["details"]["aggregate_pairs"] for r in done.results} == {crossing}
    assert {"took-turns" in r["labels"] for r in done.results} == {crossing < 3}
    assert {host for r in done.results for host in ends(r)} == {f"n{i}" for i in range(6)}


def test_near_pairs_equal_local_ranks_on_one_switch(tree):
    flags = ("--pairing", "near", *QUICK, *tree("0,2", "1,3"))
    done = run_json(APP, *flags, nodes=4, ranks=8)
    found = sorted((*sorted(ends(r)), r["subject"]["rail"]) for r in done.results)
    assert found == [("n0", "n2", 0), ("n0", "n2", 1), ("n1", "n3", 0), ("n1", "n3", 1)]
    assert all(r["subject"]["rank"] % 2 == r["subject"]["peer_rank"] % 2 for r in done.results)


@pytest.mark.parametrize(("hops", "expected"), [(1, "PASS"), (3, "FAIL")])
def test_a_clause_selects_by_hops(tree, limits, hops, expected):
    flags = (*limits(f"pairing=all hops={hops}", limit=0.01), *tree("0-1", "2-3"), "--samples", 3)
    env = {"FAR_GROUP": 0b1100, "DELAY_US": 12_000}
    assert verdict(run_json(APP, *flags, nodes=4, shims=FAULTS, env=env)) == expected


def test_every_rail_plays_every_pair_of_nodes():
    done = run_json(APP, "--pairing", "all", "--rails", "all", *QUICK, nodes=3, ranks=6)
    found = sorted((*sorted(ends(r)), r["subject"]["rail"]) for r in done.results)
    pairs = itertools.combinations(["n0", "n1", "n2"], 2)
    assert found == [(*pair, rail) for pair in pairs for rail in (0, 1)]


def test_one_rank_on_a_node_does_not_pass_for_every_rail(limits):
    done = run_json(APP, *limits("pairing=all rails=all"), nodes=2)
    assert verdict(done) == "NOT TESTED"
    assert "labelled one-rail" in done.records("verdict")[0]["reason"]
    allowed = limits("pairing=all rails=all", allow="one-rail")
    assert verdict(run_json(APP, *allowed, nodes=2)) == "PASS"


@pytest.mark.parametrize(("env", "expected"), [({}, "PASS"), ({"PSM3_NIC": 0}, "NOT TESTED")])
def test_ranks_that_are_all_given_one_nic_can_be_forbidden(limits, env, expected):
    contract = limits("pairing=all rails=all", forbid="one-nic")
    assert verdict(run_json(APP, *contract, nodes=2, ranks=4, env=env)) == expected


@pytest.mark.parametrize(("nics", "expected"), [(3, "PASS"), (2, "NOT TESTED")])
@pytest.mark.parametrize("where", ["pairing=all rails=all", "pairing=halves"])
def test_two_ranks_on_one_nic_of_several_can_be_forbidden(limits, where, nics, expected):
    contract = limits(where, forbid="one-nic")
    command = command_line(APP, *contract, "--format", "json", nodes=2, ranks=6)
    at = command.index("env")
    command[at:at] = ["sh", "-c", f'PSM3_NIC=$((MPI_LOCALRANKID % {nics})) exec "$@"', "sh"]
    assert verdict(finish(start(command))) == expected


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [("a,e", "b,e", False), ("a,b", "a,b", False), ("a", "a,e", True), (":1", ":1", False)],
)
def test_a_list_of_nics_is_shared_only_if_it_has_another_rank_s_only_one(first, second, shared):
    command = command_line(APP, *QUICK, "--format", "json", nodes=2, ranks=4)
    at = command.index("env")
    choose = f'[ $MPI_LOCALRANKID = 0 ] && nic={first} || nic={second}; PSM3_NIC=$nic exec "$@"'
    command[at:at] = ["sh", "-c", choose, "sh"]
    results = finish(start(command)).results
    assert {"one-nic" in result["labels"] for result in results} == {shared}
    assert {"nic" in result["details"] for result in results} == {first != ":1"}


def test_reverse_sends_from_the_other_end():
    flags = ("--test", "stream", "--window", 1, "--direction", "forward,reverse", *QUICK)
    done = run_json(APP, *flags, nodes=2, shims=FAULTS, env={"SLOW_NODES": 2, "DELAY_US": 50_000})
    forward, reverse = done.results
    assert (ends(forward), ends(reverse)) == (("n0", "n1"), ("n1", "n0"))
    rates = [r["metrics"]["message_rate"]["best"] for r in done.results]
    assert rates[1] < 20 < rates[0]


def slow_pair(*flags):
    env = {"SLOW_NODES": 1, "DELAY_US": 50_000}
    return run_json(APP, *flags, nodes=2, shims=FAULTS, env=env)


def samples(done):
    return done.results[0]["metrics"]["latency"]["samples"]


def test_a_slow_pair_is_cut_short_and_says_so():
    done = slow_pair(*SMALL)
    assert 3 <= samples(done) <= 8
    assert "cut-short" in done.results[0]["labels"]
    assert "cut-short" not in run_json(APP, *SMALL, ranks=2).results[0]["labels"]


def test_samples_that_were_asked_for_are_all_taken(limits):
    done = slow_pair(*SMALL, "--samples", 25)
    assert samples(done) == 25
    assert "cut-short" not in done.results[0]["labels"]
    assert samples(slow_pair(*limits("", samples=25))) == 25
    assert samples(slow_pair(*limits("", stat="p95"))) == 20


def test_the_table_says_how_many_pairs_crossed(tree):
    done = run(APP, "--pairing", "far", *QUICK, *tree("0-1", "2-3"), nodes=4)
    assert "pairing=far: 2 pairs of nodes, 2 of ranks, cross the top" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 100
