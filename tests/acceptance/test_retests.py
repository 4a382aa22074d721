"""What a retest after a repair proves, and whom it accuses."""

import itertools

import pytest

from acceptance.campaigns import (
    DECLARATIONS,
    FABRIC,
    Tree,
    all_pairs,
    assert_result,
    device,
    disk,
    flowed,
    gpu,
    net,
    pair,
    seen,
    storage,
    task_of,
)
from acceptance.imitation import steps_in
from acceptance.test_clients import HOSTS, of_each, write
from acceptance.test_gpus import BY_ADDRESS, uuid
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


def launch_all(campaign, step, n2_gbs, others_gbs, when):
    for task, host in enumerate(HOSTS):
        result = gpu(host, n2_gbs if host == "n2" else others_gbs)
        campaign.launch(result, environment=task_of(step, task), **when)


@pytest.mark.parametrize(("limit", "unit"), [(90, "GB/s"), (90, "%")])
@pytest.mark.parametrize(("others", "pulled"), [(100, "n2"), (50, "")])
def test_a_retest_that_was_slow_for_all_pulls_no_node(campaign, limit, unit, others, pulled):
    for step in range(2):
        launch_all(campaign, step, 100, 100, BEFORE)
    launch_all(campaign, 2, 50, others, AFTER)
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


@pytest.mark.parametrize(("ranks", "outcome"), [(4, "PASS"), (1, "INCOMPLETE")])
def test_one_run_must_have_both_the_clients_and_the_ranks(campaign, ranks, outcome):
    write(campaign, HOSTS, 0.5, **BEFORE | {"ranks_per_node": 4})
    for hosts in (HOSTS[:2], HOSTS[2:]):
        write(campaign, hosts, **AFTER | {"ranks_per_node": 4})
    write(campaign, HOSTS, **AFTER | {"ranks_per_node": ranks})
    finished = judge(campaign, of_each(), repairs="n[1-4] 2026-01-01T10:00Z")
    assert_result(finished, outcome)
    assert ("as many again with 4 ranks" in flowed(finished.stdout)) == (outcome != "PASS")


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


@pytest.mark.parametrize(("n2_gbs", "outcome"), [(120, "PASS"), (100, "INCOMPLETE")])
def test_a_retest_on_a_better_day_does_not_clear_a_slow_node(campaign, n2_gbs, outcome):
    for step in range(3):
        launch_all(campaign, step, 80, 100, BEFORE)
    launch_all(campaign, 3, n2_gbs, 125, AFTER)
    finished = judge(campaign, device(limit=90, unit="%"))
    assert_result(finished, outcome)
    assert ("at 80.0 % of its peers" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize(("n2_gbs", "warned"), [(200, False), (100, True)])
def test_a_node_that_lags_only_when_the_others_are_fast_is_pointed_out(campaign, n2_gbs, warned):
    for step, figures in enumerate([(100, 100), (100, 100), (n2_gbs, 200)]):
        launch_all(campaign, step, *figures, AFTER)
    finished = campaign.signoff(clauses=[device(limit=90, unit="%")])
    assert_result(finished, "PASS")
    assert ("n2 H100 gpu0 was at 50.0 % of its peers" in finished.stderr) == warned


def test_every_pair_s_wrong_answer_from_before_a_repair_is_listed(campaign):
    results = [pair("n1", "n3"), pair("n2", "n3"), pair("n1", "n2")]
    campaign.launch(*map(wrong, results[:2]), results[2], **BEFORE)
    campaign.launch(*results, **AFTER)
    finished = judge(campaign, net(), repairs="n3 2026-01-01T10:00Z")
    assert_result(finished, "PASS")
    assert "2 wrong answers set aside" in finished.last_line
    assert "n1 -> n3 (ranks 0, 1): byte 7 differs" in flowed(finished.stdout)
    assert "n2 -> n3 (ranks 0, 1): byte 7 differs" in flowed(finished.stdout)


@pytest.mark.parametrize(("in_n1", "in_n2", "warned"), [(3, 2, False), (2, 1, True)])
def test_a_card_that_was_wrong_and_has_only_moved_is_pointed_out(campaign, in_n1, in_n2, warned):
    def card(host, number):
        result = gpu(host)
        result["subject"]["device_uuid"] = uuid(number)
        return result

    campaign.launch(wrong(card("n1", 1)), card("n2", 2), **BY_ADDRESS, **BEFORE)
    campaign.launch(card("n1", in_n1), card("n2", in_n2), **BY_ADDRESS, **AFTER)
    finished = judge(campaign, device(), repairs="n[1-2] 2026-01-01T10:00Z")
    assert_result(finished, "PASS")
    assert ("wrong answer before a repair, and is in n2" in flowed(finished.stderr)) == warned


@pytest.mark.parametrize("error", ["", "pread failed in /nvme2: Input/output error"])
def test_a_run_that_died_before_a_repair_is_pointed_out(campaign, error):
    campaign.launch(hosts=["n2"], end={"error": error}, **BEFORE)
    write(campaign, ["n2"], **AFTER)
    finished = judge(campaign, storage(limit=1))
    assert_result(finished, "PASS")
    assert ("/nvme2: Input/output error; check that the same test" in finished.stderr) == bool(
        error
    )


def in_folder(folder, cwd="/home"):
    return {"command": ["nc4_parallel_io", "--dir", folder], "environment": {"PWD": cwd}}


@pytest.mark.parametrize(
    ("died_in", "mount", "outcome"),
    [
        (in_folder("/nvme2/job1"), "/nvme2", "PASS"),
        (in_folder("job1", "/nvme2"), "/nvme2", "PASS"),
        (in_folder("/job2"), "/", "PASS"),
        (in_folder("/nvme2/job1"), "/nvme1", "INCOMPLETE"),
        (in_folder("job1", "/nvme2"), "/nvme1", "INCOMPLETE"),
        (in_folder("/nvme2/job1"), "/", "INCOMPLETE"),
    ],
)
def test_the_disk_that_a_run_died_on_is_owed_after_the_repair(campaign, died_in, mount, outcome):
    campaign.launch(hosts=["n2"], end={"error": "Input/output error"}, **died_in, **BEFORE)
    result = disk(nodes=1, details={"filesystem": "xfs", "mount": mount})
    campaign.launch(result, hosts=["n2"], **in_folder("job2", mount), **AFTER)
    finished = judge(campaign, storage())
    assert_result(finished, outcome)
    owed = "n2 has not run nc4_parallel_io in /nvme2/job1" in flowed(finished.stdout)
    assert owed == (outcome != "PASS")


@pytest.mark.parametrize(
    ("died", "since", "owed"),
    [
        ({"OMP_NUM_THREADS": "64"}, {"OMP_NUM_THREADS": "64"}, ""),
        ({"OMP_NUM_THREADS": "64"}, {}, ""),
        ({"OMP_NUM_THREADS": "64"}, {"OMP_NUM_THREADS": "32"}, "on 64 threads"),
        ({}, {"OMP_NUM_THREADS": "32"}, "on all cores"),
    ],
)
def test_so_are_the_threads_that_it_died_on(campaign, died, since, owed):
    header = DECLARATIONS["ocl_uncoalesced"] | {"miniapp": "kokkos_umap", "hosts": ["n2"]}
    campaign.launch(end=False, environment=died, **header, **BEFORE)
    campaign.launch(gpu("n2"), environment=since, **header, **AFTER)
    finished = judge(campaign, device().replace("ocl_uncoalesced", "kokkos_umap"))
    assert_result(finished, "INCOMPLETE" if owed else "PASS")
    assert owed in flowed(finished.stdout)


@pytest.mark.parametrize(("ranks", "outcome"), [(4, "PASS"), (2, "INCOMPLETE")])
def test_so_are_its_ranks(campaign, ranks, outcome):
    campaign.launch(hosts=["n2"], end=False, ranks=4, ranks_per_node=4, **BEFORE)
    campaign.launch(disk(nodes=1), hosts=["n2"], ranks=ranks, ranks_per_node=ranks, **AFTER)
    assert_result(judge(campaign, storage()), outcome)


@pytest.mark.parametrize(("nodes", "warned"), [("a[0-1]", False), ("a0", True)])
def test_a_switch_in_a_repair_s_note_stands_for_its_nodes(campaign, nodes, warned):
    tree = Tree({"top/A": 2, "top/B": 2})
    for when in (BEFORE, AFTER):
        campaign.launch(*tree.results(lambda *_: False), **FABRIC, **when)
    clause = "NET,mpi_pingpong,,bandwidth,median,>=,9,GB/s,,"
    finished = judge(campaign, clause, repairs=f"{nodes} 2026-01-01T10:00Z new line card in A")
    assert ("names a1 in its note, or their switch" in finished.stderr) == warned


def test_the_repair_of_a_node_that_has_left_the_machine_is_refused(campaign):
    campaign.launch(pair("n1", "n2", 5), **BEFORE)
    campaign.launch(pair("n1", "n9"), **AFTER)
    finished = judge(campaign, net(), "--hosts", "n[1,9]")
    assert (finished.status, finished.stdout) == (1, "")
    assert "'n2' is not in --hosts; if another node has taken its place" in finished.stderr


@pytest.mark.parametrize(("size", "outcome"), [(16, "PASS"), (8, "INCOMPLETE")])
def test_a_wrong_answer_with_a_stranger_is_owed_with_any_partner(campaign, size, outcome):
    campaign.launch(wrong(pair("n2", "login", size=16)), **BEFORE)
    campaign.launch(*(pair("n1", "n2", size=bytes) for bytes in {8, size}), **AFTER)
    assert_result(judge(campaign, net(), "--hosts", "n[1-2]"), outcome)


@pytest.mark.parametrize("fail", [lambda *ends: pair(*ends, 5), lambda *ends: wrong(pair(*ends))])
@pytest.mark.parametrize("limit", ["2,us", "150,%"])
@pytest.mark.parametrize(
    ("slow", "repaired", "outcome"),
    [
        (["n6"], "n6", "PASS"),
        (["n6"], "n[1-6]", "PASS"),
        (["n1"], "n[1-5]", "PASS"),
        (["n6"], "n[1-5]", "INCOMPLETE"),
    ],
)
def test_a_bad_node_is_not_cleared_by_its_partners_repair(
    campaign, fail, limit, slow, repaired, outcome
):
    hosts = [*HOSTS, "n5", "n6"]
    pairs = itertools.combinations(hosts, 2)
    campaign.launch(*((fail if {*ends} & {*slow} else pair)(*ends) for ends in pairs), **BEFORE)
    campaign.launch(*all_pairs(hosts, lambda *_: 1), **AFTER)
    finished = judge(
        campaign, net().replace("2,us", limit), repairs=f"{repaired} 2026-01-01T10:00Z"
    )
    assert_result(finished, outcome)
    assert ("n6 failed with several" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize(
    ("fail", "across"),
    [(lambda *ends: wrong(pair(*ends)), "median"), (lambda *ends: pair(*ends, 9), "worst")],
)
@pytest.mark.parametrize("others_paired", [False, True])
@pytest.mark.parametrize(("repaired", "outcome"), [("n[1-4]", "PASS"), ("n[1-3]", "INCOMPLETE")])
def test_nor_if_it_failed_only_once_with_each(
    campaign, fail, across, others_paired, repaired, outcome
):
    pairs = [ends for ends in itertools.combinations(HOSTS, 2) if others_paired or "n4" in ends]
    for when in (BEFORE, BEFORE, AFTER):
        campaign.launch(*(pair(*ends) for ends in pairs), **when)
    campaign.launch(*((fail if "n4" in ends else pair)(*ends) for ends in pairs), **BEFORE)
    repairs = f"{repaired} 2026-01-01T10:00Z"
    finished = judge(campaign, f"{net()},{across}", repairs=repairs, columns=",across")
    assert_result(finished, outcome)
    assert ("n4 failed with several" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize("fail", [wrong, lambda record: record])
@pytest.mark.parametrize(("repaired", "warned"), [("n[1-3]", False), ("n[2-3]", True)])
def test_one_that_failed_with_a_partner_in_each_clause_is_pointed_out(
    campaign, fail, repaired, warned
):
    partners = {8: "n2", 16: "n3"}
    for size, peer in partners.items():
        other = pair(({"n2", "n3"} - {peer}).pop(), "n4", size=size)
        campaign.launch(fail(pair("n1", peer, 9, size)), other, **BEFORE)
        campaign.launch(pair("n1", peer, 1, size), other, **AFTER)
    (campaign.folder / "repairs").write_text(f"{repaired} 2026-01-01T10:00Z")
    clauses = [f"{size}{net(f'size={size}')}" for size in partners]
    finished = campaign.signoff("--repairs=repairs", clauses=clauses)
    assert_result(finished, "PASS")
    assert ("n1 failed with each of n2, n3" in finished.stderr) == warned


@pytest.mark.parametrize(("gbs", "warned"), [(10, False), (5, True)])
def test_a_client_that_is_slow_by_itself_is_pointed_out(campaign, gbs, warned):
    write(campaign, HOSTS, 2, ranks_per_node=1)
    for host in HOSTS:
        write(campaign, [host], gbs if host == "n3" else 10, ranks_per_node=1)
    finished = campaign.signoff(clauses=[of_each("90,%").replace(",,", ",nodes>=4,", 1)])
    assert_result(finished, "PASS")
    assert ("a result at 50.0 % of its peers" in finished.stderr) == warned


GATHER = DECLARATIONS["mpi_pingpong"] | {"miniapp": "pgas_gather", "ranks_per_node": 4, "ranks": 8}


@pytest.mark.parametrize(("fail", "size"), [(lambda r: r, 8), (wrong, 8), (wrong, 16)])
@pytest.mark.parametrize(("senders", "outcome"), [(4, "PASS"), (2, "INCOMPLETE")])
def test_as_many_ranks_must_send_after_a_repair(campaign, fail, size, senders, outcome):
    campaign.launch(
        *[pair("n2", "n1", size=size)] * 3, fail(pair("n2", "n1", 5, size)), **GATHER, **BEFORE
    )
    for bytes in {8, size}:
        campaign.launch(*[pair("n2", "n1", size=bytes)] * senders, **GATHER, **AFTER)
    assert_result(judge(campaign, net().replace("mpi_pingpong", "pgas_gather")), outcome)


@pytest.mark.parametrize(("nic", "warned"), [("mlx5_1:1", False), ("mlx5_0:1", True)])
def test_a_retest_through_another_nic_is_pointed_out(campaign, nic, warned):
    campaign.launch(
        pair("n2", "n1", 5), environment={"UCX_NET_DEVICES": "mlx5_1:1"}, **GATHER, **BEFORE
    )
    campaign.launch(pair("n2", "n1"), environment={"UCX_NET_DEVICES": nic}, **GATHER, **AFTER)
    finished = judge(campaign, net().replace("mpi_pingpong", "pgas_gather"))
    assert_result(finished, "PASS")
    assert ("'UCX_NET_DEVICES=mlx5_1:1' before its repair" in flowed(finished.stderr)) == warned


@pytest.mark.parametrize(
    ("cards", "on_node", "outcome"),
    [([0, 1], 2, "VERIFIED"), ([0], 1, "VERIFIED"), ([0], 2, "INCOMPLETE")],
)
def test_a_card_that_was_wrong_is_owed_while_it_is_only_hidden(campaign, cards, on_node, outcome):
    campaign.launch(gpu("n2"), wrong(gpu("n2", number=1)), **BEFORE)
    shown = [seen("n2", number, on_node=on_node) for number in cards]
    campaign.launch(*(gpu("n2", number=number) for number in cards), *shown, **AFTER)
    (campaign.folder / "repairs").write_text("n2 2026-01-01T10:00Z")
    assert_result(campaign.signoff("--repairs=repairs"), outcome)


@pytest.mark.parametrize("partners", ["a[1-3]", "a[1-5]"])
@pytest.mark.parametrize(("listed", "outcome"), [(",a0", "PASS"), ("", "INCOMPLETE")])
def test_nor_is_one_of_its_nics(campaign, partners, listed, outcome):
    def is_slow(host, peer, rail):
        return (host, rail) == ("a0", 1) and int(peer[1]) <= int(partners[-2])

    tree = Tree({"top/A": 6})
    campaign.launch(*tree.results(is_slow, rails=4), **FABRIC, **BEFORE)
    campaign.launch(*tree.results(lambda *_: False, rails=4), **FABRIC, **AFTER)
    clause = "NET,mpi_pingpong,rails=all,bandwidth,median,>=,9,GB/s,,"
    finished = judge(campaign, clause, repairs=f"{partners}{listed} 2026-01-01T10:00Z")
    assert_result(finished, outcome)
    assert ("a0 failed with several" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize(("hour", "warned"), [(10, False), (8, True)])
def test_a_repair_of_the_other_end_of_a_pair_is_not_taken_for_misdated(campaign, hour, warned):
    campaign.launch(pair("n1", "n2", 5), **BEFORE)
    campaign.launch(pair("n1", "n2"), **AFTER)
    finished = judge(campaign, net(), repairs=f"n1 2026-01-01T10:00Z\nn2 2026-01-01T{hour:02}:30Z")
    assert ("n2 sets no result aside" in flowed(finished.stderr)) == warned


@pytest.mark.parametrize(("second", "warned"), [(10, False), (5, True)])
def test_a_file_system_that_missed_a_cv_before_a_repair_is_pointed_out(campaign, second, warned):
    for gbs, when in [(10, BEFORE), (second, BEFORE), (5, AFTER), (5, AFTER)]:
        campaign.launch(disk(gbs), hosts=["n1", "n2"], **when)
    clause = "IO,nc4_parallel_io,,write_bandwidth,mean,<=,5,%,2,,cv"
    (campaign.folder / "repairs").write_text("n2 2026-01-01T10:00Z")
    finished = campaign.signoff("--repairs=repairs", clauses=[clause], columns=",across")
    assert_result(finished, "PASS")
    assert ("check that this very fault was mended" in flowed(finished.stderr)) == warned


@pytest.mark.parametrize(("retests", "outcome"), [(3, "PASS"), (1, "INCOMPLETE")])
def test_other_clients_launches_are_no_retest_of_those_that_missed(campaign, retests, outcome):
    for _ in range(3):
        campaign.launch(disk(10), hosts=["n3", "n4"], **BEFORE)
        campaign.launch(disk(1), hosts=["n1", "n2"], **BEFORE)
    for _ in range(retests):
        campaign.launch(disk(10), hosts=["n1", "n2"], **AFTER)
    clause = storage("nodes=2")
    assert_result(judge(campaign, clause), outcome)
    planned = steps_in(judge(campaign, clause, "--plan", "--launches", 1))
    assert [(step["nodes"], step["launches"]) for step in planned] == [("n[1-2]", "2")] * (
        retests < 3
    )
