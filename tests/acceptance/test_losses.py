"""Hardware that passed a clause, and that another case or miniapp shows to have gone."""

import pytest

from acceptance.campaigns import FABRIC, Tree, assert_result, device, disk, gpu, pair, seen, storage
from acceptance.test_gpus import card
from acceptance.test_repairs import AFTER, BEFORE, judge
from acceptance.test_ruling import kokkos


@pytest.mark.parametrize(("nic", "warned"), [("mlx5_0", False), ("mlx5_1", True)])
def test_a_nic(campaign, nic, warned):
    tree = Tree({"A": 2})
    campaign.launch(*tree.results(lambda *_: False, "near"), **FABRIC)
    (later,) = tree.results(lambda *_: False)
    later["details"]["nic"] = nic
    campaign.launch(later, **FABRIC)
    assert ("a rail of a0 had other NICs" in campaign.signoff().stderr) == warned


@pytest.mark.parametrize(("shown", "warned"), [(4, False), (3, True)])
def test_a_card_that_is_still_on_the_bus(campaign, shown, warned):
    for host, cards in [("n1", 4), ("n2", shown)]:
        campaign.launch(*(record for number in range(cards) for record in card(host, number)))
    assert ("was not shown every card of n2" in campaign.signoff().stderr) == warned


@pytest.mark.parametrize(
    ("mounts", "warned"), [(["/", "/scratch"], False), (["/scratch", "/"], True)]
)
def test_a_mount(campaign, mounts, warned):
    for mount in mounts:
        campaign.launch(disk(nodes=1, details={"filesystem": "xfs", "mount": mount}), hosts=["n1"])
    assert ("n1 no longer had the mount /scratch" in campaign.signoff().stderr) == warned


@pytest.mark.parametrize(("mount", "warned"), [("/scratch", False), ("/", True)])
def test_a_lone_node_s_named_disk_that_is_not_mounted(campaign, mount, warned):
    campaign.launch(disk(nodes=1, details={"filesystem": "xfs", "mount": mount}), hosts=["n1"])
    finished = campaign.signoff(clauses=[storage("path=/scratch")])
    assert ("on the root file system" in finished.stderr) == warned


@pytest.mark.parametrize(("volume", "warned"), [("/nvme1", False), ("/nvme0", True)])
def test_a_disk_that_is_mounted_in_another_s_place(campaign, volume, warned):
    for details in [{"mount": "/nvme0"}, {"mount": "/nvme1", "volume": volume}]:
        measured = disk(nodes=1, details={"filesystem": "xfs"} | details)
        campaign.launch(measured | {"subject": {"path": details["mount"]}}, hosts=["n1"])
    finished = campaign.signoff(clauses=[f"{n}{storage(f'mount=/nvme{n}')}" for n in range(2)])
    assert ("/nvme0 and /nvme1 are one disk" in finished.stderr) == warned


@pytest.mark.parametrize(("volume", "warned"), [("/scratch", False), ("/", True)])
def test_a_lone_node_s_named_mount_that_is_a_bind_of_the_root(campaign, volume, warned):
    details = {"filesystem": "xfs", "mount": "/scratch", "volume": volume}
    campaign.launch(disk(nodes=1, details=details), hosts=["n1"])
    finished = campaign.signoff(clauses=[storage("mount=/scratch")])
    assert ("on the root file system" in finished.stderr) == warned


@pytest.mark.parametrize(("before", "warned"), [([], False), ([0], False), ([0, 1, 2], True)])
def test_a_node_that_stalled_in_a_soak(campaign, before, warned):
    for minute in [*before, *range(20, 32)]:
        campaign.launch(gpu("n1"), started=f"2026-01-01T09:{minute:02}:00Z")
    finished = campaign.signoff(clauses=[device() + ",10min"], columns=",duration")
    assert_result(finished, "PASS")
    assert ("broke off and began anew" in finished.stderr) == warned


@pytest.mark.parametrize(("retried", "warned"), [(True, False), (False, True)])
def test_all_of_a_node_s_cards(campaign, retried, warned):
    campaign.launch(gpu("n1"), ranks_per_node=1)
    skipped = pair("n1", "n1", status="skipped", reason="on n1, there is no GPU") | {"metrics": {}}
    for record in [skipped, pair("n1", "n1")][: 1 + retried]:
        campaign.launch(record, ranks=2, ranks_per_node=2)
    finished = campaign.signoff(clauses=[device()])
    assert_result(finished, "PASS")
    assert ("on n1, there is no GPU" in finished.stderr) == warned


@pytest.mark.parametrize(
    ("backends", "warned"),
    [(["Cuda", "Cuda"], False), (["OpenMP", "OpenMP"], False), (["Cuda", "OpenMP"], True)],
)
def test_the_cards_that_another_miniapp_had(campaign, backends, warned):
    for host, backend in zip(["n1", "n2"], backends, strict=True):
        campaign.launch(seen(host), gpu(host), ranks_per_node=1)
        record, declared = kokkos(backend, host)
        campaign.launch(record, ranks_per_node=1, **declared)
    finished = campaign.signoff(clauses=[device()])
    assert_result(finished, "PASS")
    assert ("kokkos_umap on n2 had no GPU" in finished.stderr) == warned


@pytest.mark.parametrize(
    ("later", "warned"), [([32, 32], False), ([16, 16], False), ([32, 16], True)]
)
def test_half_of_a_node_s_cores(campaign, later, warned):
    for host, last in zip(["n1", "n2"], later, strict=True):
        record, declared = kokkos("OpenMP", host)
        for size, threads in [(8, 32), (16, last)]:
            record["case"] |= {"size": size, "threads": threads}
            campaign.launch(
                record, ranks_per_node=1, **declared | {"observed": ["backend", "threads"]}
            )
    finished = campaign.signoff(clauses=[device().replace("ocl_uncoalesced", "kokkos_umap")])
    assert_result(finished, "PASS")
    assert ("on n2 had fewer cores than before" in finished.stderr) == warned


@pytest.mark.parametrize(("last", "warned"), [("NVIDIA H100", False), ("NVIDIA A100", True)])
def test_a_card_that_another_miniapp_saw_as_another_model(campaign, last, warned):
    for host, model in [("n1", "NVIDIA H100"), ("n2", "NVIDIA H100"), ("n3", last)]:
        campaign.launch(*card(host, 0, on_node=1))
        campaign.launch(*card(host, 0, on_node=1, device=model), miniapp="kokkos_umap")
    assert ("on n3, kokkos_umap saw NVIDIA A100" in campaign.signoff().stderr) == warned


@pytest.mark.parametrize(
    ("launches", "warned"), [("012 012", False), ("01 01", True), ("012 12", True)]
)
def test_a_task_of_mpiexec_that_left_no_file(campaign, launches, warned):
    for rank in launches.replace(" ", ""):
        environment = {"PMI_RANK": rank, "PMI_SIZE": "3"}
        campaign.launch(gpu(f"n{rank}"), ranks_per_node=1, environment=environment)
    assert ("mpiexec started 3 tasks" in campaign.signoff().stderr) == warned


@pytest.mark.parametrize("end", [True, {"error": "fsync failed"}])
def test_a_verdict_points_to_the_run_that_broke(campaign, end):
    campaign.launch(gpu("n1"), end=end)
    reason = campaign.verdict(device("size=16"))["reason"]
    assert ("first see why results/run-0001.jsonl did not finish" in reason) == (end is not True)


@pytest.mark.parametrize(("repaired", "warned"), [("c", False), ("b", True)])
def test_a_repair_explains_fewer_launches(campaign, repaired, warned):
    for host in "aabb" + repaired:
        campaign.launch(gpu(host), ranks_per_node=1, **BEFORE)
    for host in "abbc":
        campaign.launch(gpu(host), ranks_per_node=1, **AFTER)
    finished = judge(campaign, device(), repairs=f"{repaired} 2026-01-01T10:00Z")
    assert ("c has 1 launch" in finished.stderr) == warned


@pytest.mark.parametrize(("second", "outcome"), [("sdc", "PASS"), ("sdb", "INCOMPLETE")])
def test_two_partitions_of_a_drive_are_one_disk(campaign, second, outcome):
    for mount, drives in [("/a", "sdb"), ("/b", second)]:
        measured = disk(nodes=1, details={"filesystem": "xfs", "mount": mount, "drives": drives})
        campaign.launch(measured | {"subject": {"path": mount}}, hosts=["n1"], ranks_per_node=1)
    finished = campaign.signoff(clauses=[storage() + ",2"], columns=",Disks")
    assert_result(finished, outcome)
    assert ("/a and /b are one disk" in finished.stderr) == (outcome != "PASS")


@pytest.mark.parametrize(("drives", "warned"), [("sdc,sdd", False), ("sdc", True)])
def test_a_drive_of_a_volume(campaign, drives, warned):
    for host, own in [("n1", "sdb,sdc"), ("n2", drives)]:
        details = {"filesystem": "xfs", "mount": "/scratch", "drives": own}
        campaign.launch(disk(nodes=1, details=details), hosts=[host], ranks_per_node=1)
    assert ("on n2, /scratch lies on 1 drive" in campaign.signoff().stderr) == warned


@pytest.mark.parametrize("wrong", [{}, {"status": "wrong", "reason": "byte 7 differs"}])
def test_a_killed_run_with_a_wrong_answer_is_not_simply_replaced(campaign, wrong):
    campaign.launch(gpu("n1", **wrong), end=False)
    assert ("repair before you move" in " ".join(campaign.signoff().stdout.split())) == bool(wrong)
