"""Figures, spreads, blame and baselines, from arithmetic."""

import csv

import pytest

from acceptance.campaigns import (
    DECLARATIONS,
    all_pairs,
    assert_result,
    device,
    disk,
    flowed,
    gpu,
    net,
    pair,
    storage,
    suspect,
    task_of,
)

HOSTS = [f"n{number}" for number in range(1, 9)]


def test_a_figure_is_the_median_over_launches_of_the_worst_in_each(campaign):
    for figures in ([1.0, 1.25], [1.5, 0.5], [9.0, 1.0]):
        campaign.launch(pair("a", "b", figures[0]), pair("b", "a", figures[1]))
    verdict = campaign.verdict(net(launches=3))
    assert (verdict["verdict"], verdict["measured"], verdict["matches"]) == ("PASS", 1.5e-6, 6)
    assert verdict["margin"] == pytest.approx(25)


@pytest.mark.parametrize(("op", "ruling"), [(">=", "PASS"), (">", "FAIL")])
def test_a_figure_on_the_limit_meets_it_only_if_the_limit_is_inclusive(campaign, op, ruling):
    campaign.launch(gpu("a", 25))
    assert campaign.verdict(device(limit=200, unit="Gb/s").replace(">=", op))["verdict"] == ruling


def test_a_percentage_is_of_the_median_subject_in_each_case(campaign):
    campaign.launch(*(gpu(host, gbs) for host, gbs in zip("abc", (100, 96, 104))))
    campaign.launch(*(gpu(host, gbs, size=16) for host, gbs in zip("abc", (10, 10, 9.4))))
    verdict = campaign.verdict(device("size=8:16", 95, "%"))
    assert (verdict["verdict"], verdict["worst_subject"]["host"]) == ("FAIL", "c")
    assert verdict["measured"] == pytest.approx(94)


def test_a_miss_fails_though_launches_are_lacking_and_says_both(campaign):
    campaign.launch(pair("a", "b", 3))
    verdict = campaign.verdict(net(launches=5))
    assert verdict["verdict"] == "FAIL"
    assert "needs 5 launches" in verdict["reason"]


def test_tasks_that_loop_within_one_srun_make_a_launch_each_time_round(campaign):
    for _ in range(3):
        for task, host in enumerate("ab"):
            campaign.launch(gpu(host), environment=task_of(0, task))
    finished = campaign.signoff(clauses=[device(launches=3)])
    assert_result(finished, "PASS")
    assert "3 launches on 2 hosts" in finished.stdout


def test_the_three_spreads_are_kept_apart(campaign):
    for scale in (0.9, 1, 1.1):
        for host, us in (("a", 1), ("b", 1), ("c", 1.5)):
            stats = {"p95": 1.02 * us * scale / 1e6, "worst": 1}
            campaign.launch(pair(host, "z", us * scale, stats=stats))
    expected = "spread: 2.0% within a launch, 20% between launches, 50% between nodes"
    assert expected in campaign.signoff(clauses=[net()]).stdout
    assert "1.00 µs 2.0% 20% 50%" in flowed(campaign.signoff().stdout)


def test_launches_that_disagree_are_pointed_out_beside_a_pass(campaign):
    for us in (1, 1, 3):
        campaign.launch(pair("a", "b", us))
    finished = campaign.signoff(clauses=[net()])
    assert_result(finished, "PASS")
    assert "launches disagree about a -> b (the limit is missed in 1 of 3)" in finished.stdout
    assert "disagree" not in campaign.signoff(clauses=[net(limit=4)]).stdout
    assert "whose last launch is among those" in flowed(finished.stdout)
    campaign.launch(pair("a", "b"))
    assert "last launch" not in flowed(campaign.signoff(clauses=[net()]).stdout)


def test_labels_are_shown_beside_the_verdict(campaign):
    campaign.launch(gpu("a", 95), gpu("b", labels=["cache-sized", "oversubscribed"]))
    assert "[cache-sized, oversubscribed]" in flowed(campaign.signoff(clauses=[device()]).stdout)


def test_a_clause_about_some_hosts_needs_only_those(campaign):
    campaign.launch(gpu("g1.site"), gpu("g2.site"))
    campaign.launch(pair("c1", "g1.site"))
    clause = device("host=g*.site")
    assert campaign.verdict(clause, "--hosts", "c1,g[1-2]")["verdict"] == "PASS"
    assert campaign.verdict(clause, "--hosts", "c1,g[1-3]")["verdict"] == "NOT TESTED"


def test_hosts_may_come_from_a_file(campaign):
    campaign.launch(pair("n1", "n2"))
    (campaign.folder / "hosts").write_text("n[1-2]\r\nn3\r\n", encoding="utf-16")
    assert "1 host not fully tested: n3" in campaign.signoff("--hosts", "hosts").stdout


def test_a_host_outside_the_list_is_still_judged(campaign):
    campaign.launch(gpu("a"), gpu("b", 50))
    finished = campaign.signoff("--hosts", "a", clauses=[device()])
    assert_result(finished, "FAIL")
    assert "not in --hosts, and judged all the same: b" in finished.stderr


def test_slow_nodes_are_pulled_and_their_partners_are_not(campaign):
    campaign.launch(*all_pairs(HOSTS, lambda *ends: 3 if {"n2", "n7"} & set(ends) else 1))
    assert campaign.pulled(net()) == "n2,n7\n"


def test_one_slow_pair_is_listed_but_neither_end_is_pulled(campaign):
    campaign.launch(pair("a", "b"), pair("c", "d", 3))
    assert campaign.pulled(net()) == ""
    assert "c - d: fails NET" in campaign.signoff(clauses=[net()]).stdout


def test_a_host_that_fails_alone_is_pulled_under_the_name_in_the_list(campaign):
    campaign.launch(gpu("a.site"), gpu("b.site"), gpu("b.site", 50, number=1))
    assert campaign.pulled(device(), arguments=["--hosts", "a,b"]) == "b\n"


def test_a_wrong_answer_pulls_its_host_with_no_contract(campaign):
    campaign.launch(gpu("a"), gpu("b", status="wrong", reason="sum 3 differs"))
    assert campaign.pulled() == "b\n"


def test_a_slow_file_system_pulls_no_host(campaign):
    campaign.launch(disk(1), hosts=["a"])
    assert campaign.pulled(storage()) == ""


def test_a_suspect_node_is_pulled_and_leaves_the_status_alone(campaign):
    campaign.launch(pair("a", "b"), suspect("node", "b"), suspect("link", "c", "d"))
    assert campaign.pulled(net()) == "b\n"
    finished = campaign.signoff(clauses=[net()])
    assert_result(finished, "PASS")
    assert "pull: b; 1 pair to check" in finished.last_line


def test_a_name_that_slurm_would_misread_stays_out_of_the_exclude_file(campaign):
    campaign.launch(gpu("n[1-9]", 1), gpu("a,b", 1), gpu("c", 1))
    assert campaign.pulled(device()) == "c\n"


def test_csv_has_a_row_per_clause_in_its_own_unit_and_no_formula(campaign):
    campaign.launch(gpu("=1+1", 50))
    clause = device(limit=800, unit="Gb/s").replace("GPU", '"@id, ""x"""')
    finished = campaign.signoff("--format", "csv", clauses=[clause])
    (row,) = csv.DictReader(finished.stdout.splitlines())
    assert (row["verdict"], row["measured"], row["margin_percent"]) == ("FAIL", "400", "-50")
    assert (row["id"], row["worst_subject"]) == ('\'@id, "x"', "'=1+1 H100 gpu0")
    assert finished.status == 5


def test_the_summary_of_a_large_bad_campaign_fits_a_screen(campaign):
    for task in range(100):
        results = (gpu(f"n{task}", 50 + size, size=size) for size in range(1, 51))
        campaign.launch(*results, end=task % 2 == 0)
    clauses = [device(f"size={size}").replace("GPU", f"GPU-{size}") for size in range(50, 0, -1)]
    for finished in (campaign.signoff("--hosts=n[0-999]", clauses=clauses), campaign.signoff()):
        lines = finished.stdout.splitlines()
        assert len(lines) <= 50
        assert max(map(len, lines[:-1])) <= 100
    assert "PASS " not in campaign.signoff(clauses=clauses).stdout
    assert campaign.signoff("--verbose", clauses=clauses).stdout.count("median bandwidth") == 50


def compare(campaign, before, after, scales=(0.98, 1, 1.02)):
    for name, figures in (("old", before), ("results", after)):
        for scale in scales:
            campaign.launch(*(gpu(host, gbs * scale) for host, gbs in figures.items()), into=name)
    finished = campaign.signoff("--baseline", "old")
    assert_result(finished, "VERIFIED")
    return flowed(finished.stdout)


def test_a_baseline_shows_only_what_moved_beyond_the_spread_between_launches(campaign):
    text = compare(campaign, dict.fromkeys("abcd", 100), {"a": 103, "b": 80, "c": 100, "d": 100})
    assert "1 change beyond" in text
    assert "worse: bandwidth 100 GB/s to 80.0 GB/s (-20.0%, spread 4.0%) on b H100" in text


def test_a_change_in_the_whole_fleet_is_told_once(campaign):
    text = compare(campaign, dict.fromkeys(HOSTS, 100), dict.fromkeys(HOSTS, 120))
    assert "1 change beyond" in text
    assert "better: bandwidth 100 GB/s to 120 GB/s (+20.0%, spread 4.0%) on median subject" in text


def test_single_launches_give_no_spread_to_compare_by(campaign):
    assert "the spread is unknown" in compare(campaign, {"a": 100}, {"a": 50}, scales=[1])


def test_a_baseline_shows_hosts_cases_and_software_that_have_gone(campaign):
    campaign.launch(gpu("a"), gpu("b", size=16), into="old", software={"driver": "550"})
    campaign.launch(gpu("a"), software={"driver": "560"})
    text = campaign.signoff("--baseline", "old", "--verbose").stdout
    assert "1 case only in the baseline" in text
    assert "Hosts only in the baseline: b" in text
    assert "driver: was 550; now 560" in text


def test_a_baseline_from_before_an_axis_is_compared_with_its_default(campaign):
    axes = {"size": DECLARATIONS["mpi_pingpong"]["axes"]["size"]}
    for us in (1, 1.01):
        old = pair("a", "b", us) | {"case": {"size": 8, "link": "inter-node"}}
        campaign.launch(old, into="old", axes=axes)
        campaign.launch(pair("a", "b", 2 * us), pair("a", "b", us, pages="huge"))
    assert "1 change beyond" in campaign.signoff("--baseline", "old").stdout


def test_a_baseline_answers_no_clause(campaign):
    campaign.launch(gpu("a"), into="old")
    campaign.launch(pair("a", "b"))
    assert campaign.verdict(device(), "--baseline", "old")["verdict"] == "NOT TESTED"


def test_a_node_may_call_itself_otherwise_than_slurm_does(campaign):
    campaign.launch(gpu("ip-1", 50), gpu("ip-2"))
    campaign.launch(pair("ip-1", "ip-3"))
    (campaign.folder / "hosts").write_text("n[1-3]\nn1=ip-1\nn2=ip-2.site\nn3=ip-3\n")
    assert campaign.pulled(device(), arguments=["--hosts", "hosts"]) == "n1\n"
    assert "1 host: n3" in campaign.verdict(device("host=ip-*"), "--hosts", "hosts")["reason"]
