"""signoff --plan: the steps that the ruling still needs."""

import itertools
import random

import pytest

from acceptance.campaigns import (
    FABRIC,
    Tree,
    assert_result,
    device,
    disk,
    flowed,
    gpu,
    net,
    seen,
    storage,
)
from acceptance.imitation import CLAUSES, Imitation, expand, steps_in


def plan(campaign, hosts, *clauses, flags=(), columns="", results=()):
    done = campaign.signoff(
        "--plan", "--hosts", hosts, *flags, clauses=clauses, columns=columns, results=results
    )
    return [
        " ".join([s["nodes"], s["ranks_per_node"], s["distribution"], s["launches"]])
        for s in steps_in(done)
    ]


@pytest.mark.parametrize(
    ("clause", "steps"),
    [
        (net(launches=3), ["n[1-6] 1 block 3", "n[2-7] 1 block 3"]),
        (net("pairing=all"), ["n[1-7] 1 block 1"]),
        (net("host=n[3-6]"), ["n[3-6] 1 block 1"]),
        (net("host=n4"), ["n[3-4] 1 block 1"]),
        (net("link=intra-node"), ["n[1-7] 2 cyclic 1"]),
        (net("link=intra-node pairing=neighbors"), ["n[1-7] 2 block 1"]),
        (net("nodes=4"), ["n[1-4] 1 block 1", "n[4-7] 1 block 1"]),
        (storage("nodes>=8"), []),
        (storage(), ["n[1-7] 1 block 1"]),
        (device('"host=n[2,5-6]"'), ["n[2,5-6] 1 block 1"]),
    ],
)
def test_a_clause_chooses_its_launch(campaign, clause, steps):
    assert plan(campaign, "n[1-7]", clause) == steps


def test_all_rails_are_planned_only_for_a_given_number_of_nics(campaign):
    clause = net("pairing=all rails=all")
    refused = campaign.signoff("--plan", "--hosts", "n[1-4]", clauses=[clause], results=())
    assert (refused.status, refused.stdout) == (1, "")
    assert "a rank for each NIC" in refused.stderr
    flags = ("--ranks-per-node", "mpi_pingpong=4")
    assert plan(campaign, "n[1-4]", clause, flags=flags) == ["n[1-4] 4 block 1"]


@pytest.mark.parametrize(("pairing", "rails"), [("all", "rails=all"), ("near", "")])
@pytest.mark.parametrize(("ranks", "steps"), [(2, []), (4, ["a[0-1] 4 block 1"])])
def test_nics_that_earlier_launches_left_out_are_planned(campaign, pairing, rails, ranks, steps):
    results = Tree({"top/A": 2}).results(lambda *_: False, pairing, rails=2)
    campaign.launch(*results, ranks_per_node=2, **FABRIC)
    clause = f"NET,mpi_pingpong,pairing={pairing} {rails},bandwidth,median,>=,9,GB/s,,"
    flags = ("--ranks-per-node", f"mpi_pingpong={ranks}")
    assert plan(campaign, "a[0-1]", clause, flags=flags, results=["results"]) == steps


def test_clauses_share_a_step_only_if_they_are_launched_alike(campaign):
    clauses = [
        f"{name},mpi_pingpong,,latency,median,<=,1,us,,,{ranks}"
        for name, ranks in [("A", ""), ("NIC", 4), ("B", 2), ("CORE", 128)]
    ]
    flags = ("--plan", "--hosts", "n[01-16]", "--ranks-per-node", "mpi_pingpong=2")
    done = campaign.signoff(*flags, clauses=clauses, columns=",ranks_per_node", results=())
    assert [(s["nodes"], s["ranks_per_node"], s["clauses"]) for s in steps_in(done)] == [
        ("n[01-16]", "2", ["A", "B"]),
        ("n[01-16]", "4", ["NIC"]),
        ("n[01-16]", "128", ["CORE"]),
    ]


@pytest.mark.parametrize("hosts", ["n[08-11],m1,x[9-10]", "7,r1n[001-003,010],r2n001,login"])
def test_a_step_s_hostlist_gives_back_its_nodes(campaign, hosts):
    assert plan(campaign, hosts, device()) == [f"{hosts} 1 block 1"]


def test_the_steps_do_not_grow_with_the_nodes(campaign):
    def steps(nodes):
        each = [device(f"host=n{i}").replace("GPU", f"G{i}") for i in range(nodes)]
        shared = [f"{clause},5," for clause in CLAUSES.values()]
        return len(plan(campaign, f"n[0-{nodes - 1}]", *shared, *each))

    assert steps(8) == steps(4096) == 3
    assert steps(7) == steps(4095) == 5


def test_a_device_that_was_seen_and_not_measured_is_planned(campaign):
    campaign.launch(gpu("n1"), seen("n1"))
    campaign.launch(gpu("n2"), seen("n2"), seen("n2", 1))
    assert plan(campaign, "n[1-2]", device(), results=["results"]) == ["n2 1 block 1"]


def test_a_soak_comes_last_and_is_owed_until_it_has_lasted(campaign):
    clauses = [device() + ",100s", storage(launches=2) + ","]

    def soak(*seconds):
        for second in seconds:
            time = f"2026-01-01T00:{second // 60:02}:{second % 60:02}Z"
            campaign.launch(gpu("n1"), started=time)
        flags = ("--plan", "--hosts", "n1")
        steps = steps_in(campaign.signoff(*flags, clauses=clauses, columns=",duration"))
        return [(step["miniapp"][:3], step["progress"]) for step in steps]

    assert soak(0, 10, 20) == [("nc4", "0"), ("ocl", "3")]
    assert soak(200) == [("nc4", "0"), ("ocl", "1")]
    assert soak(*range(210, 301, 10)) == [("nc4", "0")]


def test_a_figure_of_the_whole_machine_is_not_taken_on_a_part(campaign):
    clauses = [storage(), device()]
    assert plan(campaign, "n[1-8]", *clauses, flags=["--on", "n[1-2]"]) == ["n[1-2] 1 block 1"]


def test_a_report_that_is_written_beside_a_plan_is_incomplete_until_the_plan_is_empty(campaign):
    campaign.launch(gpu("n1"))
    for launches, outcome in ((2, "INCOMPLETE"), (1, "PASS")):
        _, page = campaign.page("--plan", "--launches", launches, clauses=[device()])
        assert f"report: {outcome}" in page.text


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--on", "n9"], "'n9' is not a host of this campaign"),
        (["--ranks-per-node", "pingpong=2"], "as in mpi_pingpong=4"),
        (["--launches", "0"], "--launches"),
    ],
)
def test_a_mistake_in_the_means_is_refused(campaign, flags, cause):
    done = campaign.signoff("--plan", "--hosts", "n1", *flags, clauses=[device()], results=())
    assert (done.status, done.stdout) == (1, "")
    assert cause in done.stderr


@pytest.mark.parametrize("nodes", [2, 3, 5, 8])
def test_following_the_plan_ends_in_a_pass_with_nothing_owed(campaign, nodes):
    machine = Imitation(campaign, nodes, CLAUSES, launches=2)
    machine.resume()
    assert machine.plan() == []
    done = machine.signoff()
    assert_result(done, "PASS")
    assert done.stderr == ""


def test_a_repair_is_tested_with_its_partner_and_no_other_node(campaign):
    machine = Imitation(campaign, 8, ["HALVES", "GPU"], launches=2)
    machine.slow = {"n7"}
    machine.resume()
    assert_result(machine.signoff(), "FAIL")
    machine.slow = set()
    assert machine.resume() == []
    machine.repair("n7")
    assert_result(machine.signoff(), "INCOMPLETE")
    assert [step["nodes"] for step in machine.resume()] == ["n[3,7]", "n7"] * 2
    assert_result(machine.signoff(), "PASS")


def test_the_others_are_judged_without_a_node_that_dropped_out(campaign):
    machine = Imitation(campaign, 8, CLAUSES, launches=2)
    machine.run(machine.plan()[0], dying="n7")
    assert not any("n7" in expand(step["nodes"]) for step in machine.resume())
    done = machine.signoff("--exclude-file", "exclude.txt", "--verbose")
    assert_result(done, "INCOMPLETE")
    assert "1 host not fully tested: n7" in done.stdout
    assert "n7: dropped out (it did not answer)" in done.stdout
    assert (campaign.folder / "exclude.txt").read_text() == "n7\n"
    machine.repair("n7")
    machine.resume()
    assert_result(machine.signoff(), "PASS")


def test_a_node_that_dropped_out_stays_out_though_it_has_all_its_results(campaign):
    machine = Imitation(campaign, 4, ["GPU"])
    machine.resume()
    machine.record("lost", "n2", "it did not answer")
    assert machine.resume() == []
    assert_result(machine.signoff(), "INCOMPLETE")


def test_a_step_that_was_cut_short_is_owed_again_and_then_only_listed(campaign):
    machine = Imitation(campaign, 4, ["HALVES"])
    machine.resume()
    machine.run(machine.plan("--launches", 2)[0], stop="the job was cancelled")
    done = machine.signoff()
    assert_result(done, "INCOMPLETE")
    assert "has not been done again" in flowed(done.stdout)
    assert len(machine.resume()) == 1
    done = machine.signoff()
    assert_result(done, "PASS")
    assert "step-0002 on n[1-4]" in done.stdout


@pytest.mark.parametrize(
    ("cut", "end", "outcome"),
    [
        (["cancelled"], {"error": "on n1: stopped by SIGTERM"}, "PASS"),
        (["cancelled"], {"error": "on n1: the driver failed"}, "INCOMPLETE"),
        (["n2 dropped out", "n2"], False, "INCOMPLETE"),
        (None, False, "INCOMPLETE"),
    ],
)
def test_a_cut_accounts_only_for_the_runs_that_it_ended(campaign, cut, end, outcome):
    machine = Imitation(campaign, 2, ["GPU"])
    machine.record("began", "first", "ocl_uncoalesced", "n[1-2]", "GPU")
    campaign.launch(gpu("n1"), into="results/first", end=end)
    if cut and len(cut) > 1:
        machine.record("lost", "n2", "it did not answer")
    machine.record(*(["cut", "first", *cut] if cut else ["ended", "first", "job 7"]))
    machine.repair("n2")
    machine.resume()
    assert_result(machine.signoff(), outcome)


@pytest.mark.parametrize(
    ("seconds", "cause", "warned"),
    [
        (3, "cancelled", False),
        (120, "cancelled", True),
        (120, "its job ended without notice", False),
    ],
)
def test_a_step_that_was_stopped_long_after_it_should_have_ended_is_pointed_out(
    campaign, seconds, cause, warned
):
    machine = Imitation(campaign, 2, ["GPU"])
    machine.record("began", "first", "ocl_uncoalesced", "n[1-2]", "GPU")
    machine.seconds += seconds
    machine.record("cut", "first", cause)
    machine.resume()
    done = machine.signoff()
    assert_result(done, "PASS")
    assert ("first may have hung: it was stopped after 121 s" in flowed(done.stderr)) == warned


@pytest.mark.parametrize(
    "entry", [("began", "x", "ocl_uncoalesced", "n1", "GPU"), ("lots", "n1", "why"), ("lost",)]
)
def test_a_step_without_an_end_or_a_damaged_journal_is_incomplete(campaign, entry):
    machine = Imitation(campaign, 2, ["GPU"])
    machine.resume()
    assert_result(machine.signoff(), "PASS")
    machine.record(*entry)
    assert_result(machine.signoff(), "INCOMPLETE")


@pytest.mark.parametrize(
    ("checks", "outcome", "says"),
    [
        ([["n[1-2]"]], "PASS", ""),
        ([], "INCOMPLETE", "no check has followed the last step; submit one job on all of n1, n2"),
        ([["n1"], ["n2"]], "INCOMPLETE", "submit one job on all of n1, n2"),
        ([["n[1-2]", "no node answered"]], "INCOMPLETE", "no node answered; submit"),
        ([["n[1-2]", "no node answered"], ["n1"], ["n2"]], "INCOMPLETE", "all of n1, n2"),
        ([["n[1-2]", "no node answered"], ["n[1-2]"]], "PASS", "no node answered; find out why"),
    ],
)
def test_the_last_word_on_each_node_is_a_check_s(campaign, checks, outcome, says):
    machine = Imitation(campaign, 2, ["GPU"])
    machine.record("checked", "n1", "n[1-2]")
    machine.resume()
    for cells in checks:
        machine.record("checked", "n1", *cells)
    finished = machine.signoff()
    assert_result(finished, outcome)
    assert says in flowed(finished.stdout + finished.stderr)
    assert bool(finished.stderr) == ("find out why" in says)


def test_a_later_job_on_other_nodes_outdates_no_check(campaign):
    machine = Imitation(campaign, 2, ["GPU"])
    machine.record("checked", "n1", "n1")
    machine.record("checked", "n2", "n2")
    machine.resume()
    machine.record("checked", "n2", "n2")
    assert_result(machine.signoff(), "PASS")


@pytest.mark.parametrize("seed", range(24))
def test_no_resumes_and_repairs_hide_a_fault_and_a_real_repair_ends_in_a_pass(campaign, seed):
    draw = random.Random(seed)
    names = draw.sample(sorted(CLAUSES), draw.randint(1, 3))
    machine = Imitation(campaign, draw.randint(3, 8), names, launches=draw.randint(1, 2))
    faults = [*machine.nodes, *map(frozenset, itertools.combinations(machine.nodes, 2))]
    while machine.signoff().status != 5:  # A link may be one that no clause uses.
        machine.slow.add(draw.choice(faults))
        for node in machine.nodes:
            machine.repair(node)
        machine.resume()
    for _ in range(8):
        some = ",".join(draw.sample(machine.nodes, draw.randint(2, len(machine.nodes))))
        event, steps = draw.choice(["repair", "repair", "stop", "die", "resume"]), machine.plan()
        if event == "repair":
            machine.repair(draw.choice(machine.nodes))
        elif event == "resume":
            machine.resume("--on", some)
        elif steps and event == "stop":
            machine.run(steps[0], stop="the job was cancelled")
        elif steps:
            machine.run(steps[0], dying=draw.choice(expand(steps[0]["nodes"])))
        assert machine.signoff().status != 0
    machine.slow = set()
    assert machine.signoff().status != 0
    for node in machine.nodes:
        machine.repair(node)
    machine.resume()
    assert_result(machine.signoff(), "PASS")


def test_pairs_that_were_set_aside_from_one_launch_are_owed_in_one_launch(campaign):
    machine = Imitation(campaign, 6, ["HALVES"])
    machine.resume()
    machine.repair("n1")
    assert [step["nodes"] for step in machine.resume()] == ["n[1,4]"]
    machine.repair("n2")
    machine.resume("--on", "n[2,5]")
    assert_result(machine.signoff(), "INCOMPLETE")
    assert [step["nodes"] for step in machine.resume()] == ["n[1-2,4-5]"]
    assert_result(machine.signoff(), "PASS")


def test_a_node_that_was_out_from_the_start_is_measured_beside_all_the_others(campaign):
    machine = Imitation(campaign, 4, ["HALVES"])
    machine.record("lost", "n4", "it did not answer")
    machine.resume()
    machine.repair("n4")
    assert [step["nodes"] for step in machine.resume()] == ["n[1-4]"]


@pytest.mark.parametrize(("repaired", "outcome"), [("n1", "PASS"), ("n3", "WRONG")])
def test_a_wrong_answer_goes_only_with_a_node_that_had_a_part_in_it(campaign, repaired, outcome):
    machine = Imitation(campaign, 3, ["IO"])
    machine.record("lost", "n3", "it did not answer")
    wrong = disk(status="wrong", reason="byte 7 differs")
    campaign.launch(wrong, hosts=["n1", "n2"], started=machine.now())
    machine.repair(f"{repaired},n3")
    machine.resume()
    assert_result(machine.signoff(), outcome)
