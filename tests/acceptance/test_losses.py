"""Hardware that passed a clause, and that another case or miniapp shows to have gone."""

import pytest

from acceptance.campaigns import FABRIC, Tree, disk, storage
from acceptance.test_gpus import card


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
