"""The health check as it is shipped, on nine nodes under three leaves.

The nodes share this machine's cores, so the rows that time those are left untested. The links and the
disks are paced, and so alike on any machine.
"""

import shutil

import pytest

from acceptance.campaigns import CONTRACTS
from acceptance.jobs import Jobs, wrapped
from support.cluster import cluster
from support.launch import preload

PACED = ["NETWORK", "DISK-WRITE", "DISK-READ"]


@pytest.fixture(scope="module")
def rig():
    with cluster(nodes=9, leaves=3) as running:
        yield running


def check(rig, home, **fault):
    """The verdicts, and the parts that are named."""
    jobs = Jobs(rig, home)
    shutil.copy(CONTRACTS / "health.csv", home / "contract.csv")
    disk = {"LD_PRELOAD": preload("nc4_disk"), "DISK_PACE": 150, "DISK_READ_PACE": 100} | fault
    programs = wrapped(home / "bin", {"nc4_parallel_io": disk}, ["kokkos_umap", "ocl_uncoalesced"])
    jobs.run(LAUNCHES=1, SHAKEDOWN_BIN=programs)
    verdicts = jobs.verdicts()
    named = [[s["kind"], *s.get("switches", []), *s["hosts"]] for s in jobs.records("suspect")]
    return [verdicts[name] for name in PACED], sorted(named)


def test_a_healthy_machine_passes(rig, tmp_path):
    assert check(rig, tmp_path) == (["PASS"] * 3, [])


def test_a_slow_node_an_uplink_and_a_slow_disk_are_named_and_nothing_else(rig, tmp_path):
    rig.control("throttle", "n2", "40mbit")
    rig.control("throttle", "leaf3", "40mbit")
    verdicts, named = check(rig, tmp_path, DISK_FAULT="slow_write", DISK_RANK=4)
    rig.control("restore", "n2")
    rig.control("restore", "leaf3")
    assert verdicts == ["FAIL", "FAIL", "PASS"]
    assert named == [["node", "n2"], ["node", "n5"], ["switch", "leaf3"]]
