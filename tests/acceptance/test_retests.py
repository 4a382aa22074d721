"""What a retest after a repair proves, and whom it accuses."""

import pytest

from acceptance.campaigns import FABRIC, Tree, assert_result, device, gpu, storage, task_of
from acceptance.test_clients import HOSTS, of_each, write
from acceptance.test_repairs import AFTER, BEFORE, judge, wrong

BISECTION = "NET,mpi_pingpong,pairing=far,aggregate_bandwidth,median,>=,15,GB/s,,"
TREE = Tree({"top/A": 2, "top/B": 2})


def launch_whole(campaign, clause, is_slow, when):
    if clause == BISECTION:
        campaign.launch(*TREE.results(lambda *_: is_slow, "far"), **FABRIC, **when)
    else:
        write(campaign, HOSTS, 1 if is_slow else 2, **when)


@pytest.mark.parametrize(("clause", "node"), [(storage(), "n2"), (BISECTION, "a0")])
@pytest.mark.parametrize(
    ("misses", "retests", "outcome"),
    [(0, 1, "PASS"), (2, 1, "INCOMPLETE"), (2, 2, "PASS"), (5, 2, "INCOMPLETE"), (5, 3, "PASS")],
)
def test_a_lucky_launch_does_not_undo_a_whole_run_s_misses(
    campaign, clause, node, misses, retests, outcome
):
    for launch in range(5):
        launch_whole(campaign, clause, launch < misses, BEFORE)
    for _ in range(retests):
        launch_whole(campaign, clause, False, AFTER)
    repairs = f"{node} 2026-01-01T10:00Z"
    finished = judge(campaign, clause, repairs=repairs)
    assert_result(finished, outcome)
    steps = judge(campaign, clause, "--plan", "--launches=1", repairs=repairs).stdout.splitlines()[
        1:
    ]
    assert [step.split("\t")[4] for step in steps] == ([] if outcome == "PASS" else ["1"])
    if outcome == "PASS":
        assert (f"in {misses} of 5 launches before a repair" in finished.stderr) == (misses > 0)


@pytest.mark.parametrize(("limit", "unit"), [(90, "GB/s"), (90, "%")])
@pytest.mark.parametrize(("others", "pulled"), [(100, "n2"), (50, "")])
def test_a_retest_that_was_slow_for_all_pulls_no_node(campaign, limit, unit, others, pulled):
    for step, when in enumerate([BEFORE, BEFORE, AFTER]):
        for task, host in enumerate(HOSTS):
            gbs = 100 if when == BEFORE else 50 if host == "n2" else others
            campaign.launch(gpu(host, gbs), environment=task_of(step, task), **when)
    finished = judge(campaign, device(limit=limit, unit=unit), "--exclude-file=exclude")
    assert_result(finished, "FAIL")
    assert (campaign.folder / "exclude").read_text().strip() == pulled
    assert ("only in launches that were slow for most" in finished.stderr) == (not pulled)


@pytest.mark.parametrize(("pairs_again", "outcome"), [(2, "VERIFIED"), (1, "INCOMPLETE")])
def test_a_wrong_answer_under_the_load_of_far_pairs_is_owed_under_it(
    campaign, pairs_again, outcome
):
    first, second = TREE.results(lambda *_: False, "far")
    campaign.launch(wrong(first), second, **FABRIC, **BEFORE)
    campaign.launch(*[first, second][:pairs_again], **FABRIC, **AFTER)
    (campaign.folder / "repairs").write_text("a0 2026-01-01T10:00Z")
    assert_result(campaign.signoff("--repairs=repairs"), outcome)


@pytest.mark.parametrize(("gbs", "outcome"), [(2, "PASS"), (1, "PASS"), (0.5, "INCOMPLETE")])
def test_more_clients_must_reach_the_total_of_fewer_before_a_repair(campaign, gbs, outcome):
    hosts = [f"n{number}" for number in range(1, 7)]
    for rack in (hosts[:3], hosts[3:]):
        write(campaign, rack, 2, **BEFORE)
    write(campaign, hosts, gbs, **AFTER)
    assert_result(judge(campaign, of_each("75,%"), repairs="n[1-6] 2026-01-01T10:00Z"), outcome)


@pytest.mark.parametrize(
    ("n2_gbs", "at_once", "outcome"), [(2, 6, "PASS"), (1, 3, "PASS"), (1, 6, "INCOMPLETE")]
)
@pytest.mark.parametrize("repaired", ["n2", "n[1-6]"])
def test_a_larger_run_does_not_clear_a_slow_client(campaign, repaired, n2_gbs, at_once, outcome):
    hosts = [f"n{number}" for number in range(1, 7)]
    for rack in (hosts[:3], hosts[3:]):
        write(campaign, rack, 2, own={"n2": n2_gbs}, **BEFORE)
    for first in range(0, 6, at_once):
        write(campaign, hosts[first : first + at_once], 6 / at_once, **AFTER)
    assert_result(
        judge(campaign, of_each("75,%"), repairs=f"{repaired} 2026-01-01T10:00Z"), outcome
    )
