"""files=per-rank: each node's own storage figure, beside the file system's."""

import pytest

from acceptance.campaigns import RATE, assert_result, choice, flowed, result, statistics, storage
from acceptance.test_repairs import AFTER, BEFORE, judge

HOSTS = ["n1", "n2", "n3", "n4"]
PER_RANK = {
    "miniapp": "nc4_parallel_io",
    "axes": {"files": choice("per-rank")},
    "observed": ["ranks", "nodes"],
    "subject": ["host", "path"],
    "metrics": {"write_bandwidth": RATE, "node_write_bandwidth": RATE},
}


def write(campaign, hosts, gbs=2, filesystem="lustre", mount="/scratch", folder="", **header):
    """Among the header's keys may be a `volume`, and `own`: other rates of some hosts."""
    case = {"files": "per-rank", "ranks": len(hosts), "nodes": len(hosts)}
    details = {"filesystem": filesystem, "mount": mount}
    if volume := header.pop("volume", None):
        details["volume"] = volume
    own = header.pop("own", {})
    results = []
    for host in hosts:
        metrics = {
            "write_bandwidth": statistics(gbs * 1e9 * len(hosts), "B/s"),
            "node_write_bandwidth": statistics(own.get(host, gbs) * 1e9, "B/s"),
        }
        subject = {"host": host, "path": "/scratch" + folder}
        results.append(result(case, subject, metrics, details=details))
    campaign.launch(*results, ranks=len(hosts), **PER_RANK, **header)


def of_each(limit="1,GB/s"):
    return f"IO,nc4_parallel_io,,node_write_bandwidth,mean,>=,{limit},,"


@pytest.mark.parametrize(
    ("others", "own", "outcome"),
    [
        ("lustre", "lustre", "PASS"),
        ("xfs", "ext4", "PASS"),
        ("lustre", "xfs", "INCOMPLETE"),
        ("xfs", "nfs", "INCOMPLETE"),
    ],
)
@pytest.mark.parametrize("folder", ["", "/{}"])
def test_a_node_does_not_pass_on_another_kind_of_file_system(
    campaign, folder, others, own, outcome
):
    for host in HOSTS:
        write(
            campaign, [host], filesystem=own if host == "n3" else others, folder=folder.format(host)
        )
    assert_result(campaign.signoff(clauses=[of_each()]), outcome)


@pytest.mark.parametrize(
    ("filesystem", "again", "outcome"),
    [("lustre", HOSTS, "PASS"), ("lustre", ["n3"], "INCOMPLETE"), ("xfs", ["n3"], "PASS")],
)
def test_a_repaired_client_is_tested_again_beside_the_others(campaign, filesystem, again, outcome):
    write(campaign, HOSTS, filesystem=filesystem, started="2026-01-01T09:00:00Z")
    write(campaign, again, filesystem=filesystem, started="2026-01-01T11:00:00Z")
    (campaign.folder / "repairs").write_text("n3 2026-01-01T10:00:00Z\n")
    assert_result(campaign.signoff("--repairs", "repairs", clauses=[of_each()]), outcome)


@pytest.mark.parametrize(("alone", "outcome"), [(HOSTS, "PASS"), (["n4"], "INCOMPLETE")])
def test_a_lone_client_is_compared_only_with_lone_ones(campaign, alone, outcome):
    write(campaign, HOSTS[:3])
    for host in alone:
        write(campaign, [host], gbs=10 if alone == HOSTS else 2)
    assert_result(campaign.signoff(clauses=[of_each("80,%")]), outcome)


@pytest.mark.parametrize(("last", "outcome"), [(["n4"], "PASS"), (HOSTS, "INCOMPLETE")])
def test_the_sum_over_disks_stands_for_no_one_of_them(campaign, last, outcome):
    for hosts in [["n1"], ["n2"], ["n3"], last]:
        write(campaign, hosts, filesystem="xfs")
    assert_result(campaign.signoff(clauses=[storage(limit=1)]), outcome)


@pytest.mark.parametrize(
    ("before", "after", "outcome"), [("/", "/scratch", "PASS"), ("/scratch", "/", "INCOMPLETE")]
)
def test_a_repair_does_not_forget_a_mount(campaign, before, after, outcome):
    for mount, hour in [(before, "09"), (after, "11")]:
        write(campaign, HOSTS, mount=mount, started=f"2026-01-01T{hour}:00:00Z")
    (campaign.folder / "repairs").write_text("n3 2026-01-01T10:00:00Z\n")
    assert_result(campaign.signoff("--repairs", "repairs", clauses=[storage()]), outcome)


@pytest.mark.parametrize(
    ("filesystem", "slow", "pulled"),
    [("lustre", ["n3"], "n3"), ("lustre", HOSTS, ""), ("xfs", HOSTS, "n1,n2,n3,n4")],
)
def test_slow_servers_pull_no_client(campaign, filesystem, slow, pulled):
    for host in HOSTS:
        write(campaign, [host], 0.5 if host in slow else 2, filesystem)
    assert campaign.verdict(of_each())["verdict"] == "FAIL"
    assert campaign.pulled(of_each()).strip() == pulled


@pytest.mark.parametrize(("slow", "pulled"), [(["n3"], "n3"), (HOSTS, "")])
def test_nor_do_they_beside_a_lighter_run_that_passed(campaign, slow, pulled):
    write(campaign, HOSTS, own=dict.fromkeys(slow, 0.5), ranks_per_node=2)
    write(campaign, HOSTS, ranks_per_node=1)
    assert campaign.verdict(of_each())["verdict"] == "FAIL"
    assert campaign.pulled(of_each()).strip() == pulled


@pytest.mark.parametrize(("second", "warned"), [("/work", False), ("/home", True)])
def test_another_mount_in_the_place_of_one_is_pointed_out(campaign, second, warned):
    for host in HOSTS:
        for mount in ("/scratch/fast", "/scratch" + (second if host == "n4" else "/work")):
            write(campaign, [host], mount=mount, folder=mount.removeprefix("/scratch"))
    finished = campaign.signoff(clauses=[of_each()])
    assert_result(finished, "PASS")
    assert ("no figure of /scratch/work on n4" in finished.stderr) == warned


@pytest.mark.parametrize(("gbs", "warned"), [(2, True), (1, False)])
def test_a_miss_that_only_a_smaller_run_has_is_pointed_out(campaign, gbs, warned):
    write(campaign, HOSTS, gbs)
    write(campaign, HOSTS[:2])
    finished = campaign.signoff(clauses=[storage()])
    assert_result(finished, "FAIL")
    assert ("met on 4 hosts, and missed on 2" in finished.stderr) == warned


@pytest.mark.parametrize(("mount", "warned"), [("/", True), ("/scratch", False)])
def test_a_figure_of_the_root_file_system_is_pointed_out(campaign, mount, warned):
    for host in HOSTS:
        write(campaign, [host], filesystem="xfs", mount=mount)
    finished = campaign.signoff(clauses=[of_each()])
    assert_result(finished, "PASS")
    assert ("on the root file system of n1, n2, n3, n4" in finished.stderr) == warned


@pytest.mark.parametrize(
    ("filesystem", "groups", "warned"),
    [
        ("lustre", [HOSTS], False),
        ("lustre", [HOSTS[:2], HOSTS[2:]], True),
        ("xfs", [HOSTS[:2], HOSTS[2:]], False),
    ],
)
def test_servers_that_never_had_all_their_clients_are_pointed_out(
    campaign, filesystem, groups, warned
):
    for hosts in groups:
        write(campaign, hosts, filesystem=filesystem)
    finished = campaign.signoff(clauses=[of_each()])
    assert_result(finished, "PASS")
    assert ("at most 2 of its 4 clients at once" in finished.stderr) == warned


@pytest.mark.parametrize(("ranks", "warned"), [(4, False), (1, True)])
def test_so_are_those_that_had_them_only_with_fewer_ranks(campaign, ranks, warned):
    for hosts in (HOSTS[:2], HOSTS[2:]):
        write(campaign, hosts, ranks_per_node=4)
    write(campaign, HOSTS, ranks_per_node=ranks)
    finished = campaign.signoff(clauses=[of_each()])
    assert_result(finished, "PASS")
    assert ("at most 2 of its 4 clients at once" in finished.stderr) == warned


@pytest.mark.parametrize(("filesystem", "warned"), [("lustre", False), ("xfs", True)])
def test_a_sum_over_local_disks_is_pointed_out(campaign, filesystem, warned):
    write(campaign, HOSTS, filesystem=filesystem)
    finished = campaign.signoff(clauses=[storage()])
    assert_result(finished, "PASS")
    assert ("a sum over the own xfs disks of 4 nodes" in finished.stderr) == warned


@pytest.mark.parametrize(("gbs", "outcome"), [(2, "PASS"), (1, "FAIL")])
def test_a_disk_s_many_folders_do_not_make_it_the_reference(campaign, gbs, outcome):
    for host in HOSTS[:3]:
        write(campaign, [host], filesystem="xfs")
    for job in range(20):
        write(campaign, ["n4"], gbs, filesystem="xfs", folder=f"/{job}")
    finished = campaign.signoff(clauses=[of_each("75,%")])
    assert_result(finished, outcome)
    assert "fewer than" not in finished.stderr


@pytest.mark.parametrize(("own", "warned"), [("xfs", False), ("ext4", True)])
def test_a_disk_of_another_format_than_its_peers_is_pointed_out(campaign, own, warned):
    for host in HOSTS:
        write(campaign, [host], filesystem=own if host == "n3" else "xfs")
    finished = campaign.signoff(clauses=[of_each()])
    assert_result(finished, "PASS")
    assert ("/scratch is ext4 on n3" in finished.stderr) == warned


def write_wrongly(campaign, filesystem, **header):
    case = {"files": "per-rank", "ranks": 4, "nodes": 4}
    details = {"filesystem": filesystem, "mount": "/scratch"}
    reason = "field_0[7,0] differs; rank 1 on n2 wrote it, and rank 1 on n2 read it"
    record = result(case, {"path": "/scratch"}, {}, details=details, status="wrong", reason=reason)
    campaign.launch(record, ranks=4, hosts=HOSTS, **PER_RANK, **header)


@pytest.mark.parametrize(("filesystem", "pulled"), [("xfs", "n2"), ("lustre", "")])
def test_a_node_is_pulled_for_a_wrong_answer_of_its_own_disk(campaign, filesystem, pulled):
    write_wrongly(campaign, filesystem)
    assert campaign.pulled(of_each()).strip() == pulled


@pytest.mark.parametrize("filesystem", ["xfs", "lustre"])
@pytest.mark.parametrize(("at_once", "outcome"), [(4, "PASS"), (2, "INCOMPLETE")])
def test_the_same_launch_makes_up_for_a_wrong_one(campaign, filesystem, at_once, outcome):
    write_wrongly(campaign, filesystem, **BEFORE)
    for first in range(0, 4, at_once):
        write(campaign, HOSTS[first : first + at_once], filesystem=filesystem, **AFTER)
    assert_result(judge(campaign, of_each()), outcome)


@pytest.mark.parametrize("clause", [storage(), of_each()])
@pytest.mark.parametrize(("folders", "outcome"), [("ab", "PASS"), ("a", "INCOMPLETE")])
def test_a_repair_does_not_forget_a_file_system_that_was_skipped(
    campaign, clause, folders, outcome
):
    write(campaign, HOSTS, mount="/scratch/a", folder="/a", **BEFORE)
    skip = {"status": "skipped", "reason": "it refuses O_DIRECT"}
    skip["details"] = {"filesystem": "lustre", "mount": "/scratch/b"}
    case = {"files": "per-rank", "ranks": 4, "nodes": 4}
    skipped = result(case, {"path": "/scratch/b"}, {}, **skip)
    campaign.launch(skipped, hosts=HOSTS, ranks=4, **PER_RANK, **BEFORE)
    for name in folders:
        write(campaign, HOSTS, mount=f"/scratch/{name}", folder=f"/{name}", **AFTER)
    finished = judge(campaign, clause)
    assert_result(finished, outcome)
    assert ("the results of /scratch/b" in flowed(finished.stdout)) == (outcome != "PASS")


@pytest.mark.parametrize(("volume", "warned"), [("/nvme", False), (None, True)])
def test_an_overlay_on_an_unknown_disk_is_pointed_out(campaign, volume, warned):
    write(campaign, ["n1"], filesystem="overlay", volume=volume)
    finished = campaign.signoff(clauses=[of_each()])
    assert_result(finished, "PASS")
    assert ("whose disk is out of sight, on n1" in flowed(finished.stderr)) == warned
