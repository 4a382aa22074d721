"""A fleet that is all alike, and not what was bought: the report tells, and a clause can ask."""

import csv

import pytest

from acceptance.campaigns import FABRIC, Tree, assert_result, device, disk, flowed, gpu, storage
from acceptance.test_clients import HOSTS, write
from acceptance.test_repairs import AFTER, BEFORE, judge


def test_every_report_names_the_devices_behind_a_verdict(campaign):
    campaign.launch(gpu("n1"), gpu("n1", number=1), ranks_per_node=1)
    campaign.launch(gpu("n2", name="<A100>"), ranks_per_node=1)
    hardware = "2 hosts; 1 x <A100>, 2 x H100; 1 rank on a node"
    finished, page = campaign.page(clauses=[device()])
    assert hardware in flowed(finished.stdout)
    assert hardware in page.text
    table = campaign.signoff("--format=csv", clauses=[device()]).stdout.splitlines()
    assert [row["hardware"] for row in csv.DictReader(table)] == [hardware]


def test_a_verdict_names_the_fabric(campaign):
    tree = Tree({"top/A": 2, "top/B": 2})
    campaign.launch(*tree.results(lambda *_: False, "near", rails=2), ranks_per_node=2, **FABRIC)
    finished = campaign.signoff(
        clauses=["NET,mpi_pingpong,pairing=near,bandwidth,median,>=,9,GB/s,,"]
    )
    assert (
        "of 4 hosts on 2 switches, in 2 pairs; through mlx5_0, mlx5_1; 2 ranks on a node, 4 hosts in a run"
        in flowed(finished.stdout)
    )


@pytest.mark.parametrize(("filesystem", "shown"), [("lustre", "lustre"), ("xfs", "local xfs")])
def test_a_verdict_names_the_file_system(campaign, filesystem, shown):
    write(campaign, HOSTS, filesystem=filesystem)
    assert f"4 hosts; {shown} at /scratch" in flowed(campaign.signoff(clauses=[storage()]).stdout)


@pytest.mark.parametrize(
    ("found", "outcome"),
    [({}, "PASS"), ({"filesystem": "nfs4"}, "INCOMPLETE"), ({"mount": "/"}, "INCOMPLETE")],
)
@pytest.mark.parametrize("earlier_runs", [0, 1])
def test_a_clause_can_name_the_file_system(campaign, earlier_runs, found, outcome):
    for changes in [{}] * earlier_runs + [found]:
        write(campaign, HOSTS, ranks_per_node=1, **changes)
    assert_result(campaign.signoff(clauses=[storage("filesystem=lustre mount=/scratch")]), outcome)


@pytest.mark.parametrize(("mount", "warned"), [("/scratch/b", False), ("/scratch", True)])
def test_a_folder_on_the_mount_above_another_disk_is_pointed_out(campaign, mount, warned):
    write(campaign, HOSTS, filesystem="xfs", mount="/scratch/a", folder="/a")
    write(campaign, HOSTS, filesystem="xfs", mount=mount, folder="/b")
    assert ("/scratch/b lay on the mount /scratch," in campaign.signoff().stderr) == warned


@pytest.mark.parametrize(("volume", "outcome"), [("/nvme", "PASS"), ("/", "INCOMPLETE")])
def test_a_bind_does_not_hide_that_a_disk_is_missing(campaign, volume, outcome):
    for host in HOSTS:
        write(campaign, [host], filesystem="xfs", volume=volume if host == "n3" else "/nvme")
    finished = campaign.signoff(clauses=[storage(limit=1)])
    assert_result(finished, outcome)
    assert f"xfs at /scratch, from the disk at {volume}" in flowed(finished.stdout)


@pytest.mark.parametrize(("volume", "outcome"), [(None, "PASS"), ("/scratch/a", "INCOMPLETE")])
def test_a_disk_that_is_mounted_twice_counts_once(campaign, volume, outcome):
    write(campaign, ["n1"], filesystem="xfs", mount="/scratch/a", folder="/a")
    write(campaign, ["n1"], filesystem="xfs", mount="/scratch/b", folder="/b", volume=volume)
    assert_result(campaign.signoff(clauses=[storage(limit=1) + "2"]), outcome)


@pytest.mark.parametrize(("filesystem", "outcome"), [("xfs", "PASS"), ("ext4", "INCOMPLETE")])
def test_a_term_on_the_file_system_does_not_hide_a_folder_that_lacks_it(
    campaign, filesystem, outcome
):
    write(campaign, HOSTS, filesystem="xfs", mount="/scratch/a", folder="/a", ranks_per_node=1)
    write(campaign, HOSTS, filesystem=filesystem, mount="/scratch/b", folder="/b", ranks_per_node=1)
    assert_result(campaign.signoff(clauses=[storage("path=/scratch/* filesystem=xfs")]), outcome)


@pytest.mark.parametrize(("folders", "outcome"), [("ab", "PASS"), ("a", "INCOMPLETE")])
def test_nor_does_a_repair_hide_such_a_folder(campaign, folders, outcome):
    write(campaign, HOSTS, filesystem="ext4", mount="/", folder="/b", ranks_per_node=1, **BEFORE)
    for name in folders:
        place = {"mount": f"/scratch/{name}", "folder": f"/{name}"}
        write(campaign, HOSTS, filesystem="xfs", ranks_per_node=1, **place, **AFTER)
    assert_result(judge(campaign, storage("path=/scratch/* filesystem=xfs")), outcome)


@pytest.mark.parametrize(
    ("gbs", "kind", "own_clause", "warned"),
    [
        (45, "gpu", False, True),
        (100, "gpu", False, False),
        (45, "cpu", False, False),
        (45, "gpu", True, False),
    ],
)
def test_a_slow_result_that_no_clause_judges_is_pointed_out(
    campaign, gbs, kind, own_clause, warned
):
    other = gpu("n1", gbs, number=1, name="A100")
    other["case"]["device_type"] = kind
    campaign.launch(gpu("n1"), other, ranks_per_node=1)
    clauses = [device("device=H100")] + own_clause * ["OLD-" + device("device=A100", 40)]
    finished = campaign.signoff(clauses=clauses)
    assert_result(finished, "PASS")
    assert ("GPU leaves out a result at 50.0 % of its limit" in finished.stderr) == warned
    assert ("n1 A100" in finished.stderr) == warned


@pytest.mark.parametrize("labels", [[], ["took-turns"]])
def test_far_pairs_that_took_turns_are_pointed_out(campaign, labels):
    results = Tree({"top/A": 2, "top/B": 2}).results(lambda *_: False, "far")
    campaign.launch(*(result | {"labels": labels} for result in results), **FABRIC)
    finished = campaign.signoff(
        clauses=["NET,mpi_pingpong,pairing=far,bandwidth,median,>=,9,GB/s,,"]
    )
    assert_result(finished, "PASS")
    assert ("a slow uplink within it may not show" in finished.stderr) == bool(labels)


@pytest.mark.parametrize(
    ("folder", "mount", "outcome"),
    [
        ("/nvme1/job", "/scratch/nvme1", "PASS"),
        ("/nvme1/job", "/", "INCOMPLETE"),
        ("/nvme1", "/scratch", "INCOMPLETE"),
        ("/other", "/scratch", "PASS"),
    ],
)
def test_a_glob_of_mounts_does_not_pass_over_a_missing_one(campaign, folder, mount, outcome):
    for place in [
        {"folder": "/nvme0", "mount": "/scratch/nvme0"},
        {"folder": folder, "mount": mount},
    ]:
        write(campaign, HOSTS, filesystem="xfs", ranks_per_node=1, **place)
    assert_result(campaign.signoff(clauses=[storage("mount=/scratch/nvme*")]), outcome)


@pytest.mark.parametrize(("told", "warned"), [("/scratch/a/job", False), ("/scratch/b", True)])
def test_a_folder_that_is_a_link_to_another_disk_is_pointed_out(campaign, told, warned):
    for folder in ["/scratch/a", told]:
        command = ["nc4_parallel_io", "--dir", folder]
        write(campaign, ["n1"], filesystem="xfs", mount="/scratch/a", folder="/a", command=command)
    assert ("/scratch/a and /scratch/b/ are one disk" in campaign.signoff().stderr) == warned


@pytest.mark.parametrize(
    ("where", "outcome"),
    [("path=/scratch/", "PASS"), ("mount=/scr*/", "PASS"), ("mount=/", "INCOMPLETE")],
)
def test_a_folder_may_be_typed_with_a_slash_at_its_end(campaign, where, outcome):
    write(campaign, HOSTS)
    assert_result(campaign.signoff(clauses=[storage(where)]), outcome)


@pytest.mark.parametrize("range", ["[0-1]", "[0,1]", "[01]"])
@pytest.mark.parametrize(("disks", "warned"), [("01", False), ("0", True)])
def test_a_mount_of_a_range_that_no_node_measured_is_pointed_out(campaign, range, disks, warned):
    for number in disks:
        write(campaign, HOSTS, mount=f"/scratch/nvme{number}", folder=f"/nvme{number}")
    finished = campaign.signoff(clauses=[storage(f'"mount=/scratch/nvme{range}"')])
    assert ("nothing with mount=/scratch/nvme1 was" in finished.stderr) == warned


@pytest.mark.parametrize(("last", "warned"), [(4, False), (5, True)])
def test_a_host_of_a_range_in_a_glob_that_never_ran_is_pointed_out(campaign, last, warned):
    write(campaign, HOSTS)
    finished = campaign.signoff(clauses=[storage(f"host=n[1-{last}]*")])
    assert_result(finished, "PASS")
    assert ("nothing with host=n5* was" in finished.stderr) == warned


def test_the_file_system_that_was_found_in_place_of_the_clause_s_is_named(campaign):
    write(campaign, HOSTS, filesystem="xfs")
    finished = campaign.signoff(clauses=[storage("filesystem=lustre")])
    assert "filesystem=xfs mount=" in " ".join(finished.stdout.split())


@pytest.mark.parametrize(("last", "outcome"), [(2, "PASS"), (12, "INCOMPLETE")])
def test_a_glob_cannot_count_past_nine(campaign, last, outcome):
    write(campaign, HOSTS, mount="/data1", folder="/1")
    finished = campaign.signoff(clauses=[storage(f"mount=/data[1-{last}]")])
    assert_result(finished, outcome)
    assert ("no list or range of numbers" in finished.stderr) == (outcome != "PASS")


@pytest.mark.parametrize("bind", [{}, {"subtree": "/local/nvme0"}])
def test_a_bind_of_a_bare_mount_point_is_pointed_out(campaign, bind):
    for host, own in [("n1", {}), ("n2", bind)]:
        details = {"filesystem": "ext4", "mount": "/scratch"} | own
        campaign.launch(disk(nodes=1, details=details), hosts=[host])
    warning = "a whole disk on n1, and the folder /local/nvme0 of a disk on n2"
    assert (warning in campaign.signoff(clauses=[storage()]).stderr) == bool(bind)
