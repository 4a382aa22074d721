"""Figures that change over time."""

from datetime import UTC, datetime

import pytest

from acceptance.campaigns import assert_result, device, flowed, gpu, net, pair
from acceptance.test_repairs import judge

MIDNIGHT = datetime(2026, 1, 1, tzinfo=UTC).timestamp()
FLOOR = "GPU,ocl_uncoalesced,,bandwidth,median,>=,90,GB/s,,,100min,"
STEADY = "GPU,ocl_uncoalesced,,bandwidth,median,<=,5,%,,,100min,cv"


def launch(campaign, minutes, gbs, seconds=60):
    """On a node with four cards, of which the first varies."""

    def date(after):
        return datetime.fromtimestamp(MIDNIGHT + after, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    for minute in minutes:
        cards = (gpu("n1", 100 if number else gbs, number) for number in range(4))
        ended = {"ended": date(60 * minute + seconds)}
        campaign.launch(*cards, ranks_per_node=1, started=date(60 * minute), end=ended)


def signoff(campaign, clause):
    return campaign.signoff(clauses=[clause], columns=",duration,across")


@pytest.mark.parametrize(("slow_minutes", "outcome"), [(40, "PASS"), (60, "INCOMPLETE")])
@pytest.mark.parametrize("other_starts", [0, 400])
def test_one_soak_does_not_make_up_for_another(campaign, other_starts, slow_minutes, outcome):
    launch(campaign, range(other_starts, other_starts + 102, 2), 100)
    launch(campaign, range(200, 200 + slow_minutes, 5), 80, seconds=300)
    launch(campaign, range(200 + slow_minutes, 305, 5), 100, seconds=300)
    finished = signoff(campaign, FLOOR)
    assert_result(finished, outcome)
    assert ("repair it, and soak it again" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize(("gbs", "outcome"), [(98, "PASS"), (85, "INCOMPLETE")])
def test_a_burst_of_launches_does_not_dilute_a_cv(campaign, gbs, outcome):
    launch(campaign, [second / 60 for second in range(0, 600, 5)], 100, seconds=4)
    launch(campaign, range(10, 40, 9), 100)
    launch(campaign, range(46, 110, 9), gbs)
    finished = signoff(campaign, STEADY)
    assert_result(finished, outcome)
    assert ("from one tenth of the duration" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize(("seconds", "warned"), [(60, False), (4, True)])
def test_a_soak_that_was_mostly_idle_is_pointed_out(campaign, seconds, warned):
    launch(campaign, range(0, 110, 9), 100, seconds)
    finished = signoff(campaign, FLOOR)
    assert_result(finished, "PASS")
    assert ("launch it back to back" in flowed(finished.stderr)) == warned


@pytest.mark.parametrize(
    ("before", "after", "outcome"), [(99, 2, "PASS"), (50, 2, "INCOMPLETE"), (50, 6, "PASS")]
)
def test_a_cv_that_was_missed_is_retested_in_as_many_launches(campaign, before, after, outcome):
    launch(campaign, range(5), 100)
    launch(campaign, [5], before)
    launch(campaign, range(700, 700 + after), 100)
    clause = STEADY.replace("100min", "")
    finished = judge(campaign, clause, repairs="n1 2026-01-01T10:00Z", columns=",duration,across")
    assert_result(finished, outcome)


@pytest.mark.parametrize(
    ("gbs", "launches", "outcome"), [(70, 2, "PASS"), (89.9, 3, "PASS"), (70, 3, "INCOMPLETE")]
)
def test_a_mild_fall_counts_once_it_has_lasted(campaign, gbs, launches, outcome):
    launch(campaign, range(5), 95)
    launch(campaign, range(5, 5 + launches), gbs)
    assert_result(signoff(campaign, FLOOR.replace("100min", "")), outcome)


@pytest.mark.parametrize(
    ("gbs", "minutes", "outcome"), [(95, 5, "PASS"), (40, 5, "INCOMPLETE"), (40, 110, "PASS")]
)
def test_only_a_soak_makes_up_for_a_soak_s_slow_end(campaign, gbs, minutes, outcome):
    launch(campaign, range(0, 80, 5), 100)
    launch(campaign, range(80, 110, 5), gbs)
    launch(campaign, range(1000, 1000 + minutes, 5), 100)
    finished = signoff(campaign, FLOOR)
    assert_result(finished, outcome)
    assert ("in its soak's last 6 launches" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize(("gbs", "warned"), [(95, False), (50, True)])
def test_a_fleet_that_mostly_falls_short_of_its_best_is_pointed_out(campaign, gbs, warned):
    for own in (gbs, 100, 100, gbs, gbs):
        campaign.launch(*(gpu("n1", own, number) for number in range(4)))
    finished = campaign.signoff(clauses=[device(limit=90, unit="%")])
    assert_result(finished, "PASS")
    assert ("at 50.0 % of their best launch" in flowed(finished.stderr)) == warned


@pytest.mark.parametrize(("us", "warned"), [(1, False), (50, True)])
def test_one_pair_s_collapse_in_the_last_launch_is_pointed_out(campaign, us, warned):
    for own in (1, 1, us):
        campaign.launch(pair("a", "b", own), pair("c", "d"), pair("e", "f"), ranks_per_node=1)
    finished = campaign.signoff(clauses=[net()])
    assert_result(finished, "PASS")
    assert ("a -> b missed the limit in its last launch, at 5000 %" in finished.stderr) == warned
