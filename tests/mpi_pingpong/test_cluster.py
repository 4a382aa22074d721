"""Under srun on several nodes, with real TCP between them."""

import pytest

from support.cluster import cluster

APP = "mpi_pingpong"


@pytest.fixture(scope="module")
def four_nodes():
    with cluster(nodes=4, leaves=1, rate="100mbit") as rig:
        yield rig


@pytest.mark.parametrize(
    ("cable", "expected"), [("n2", ("node", "n2")), ("n1:n2", ("link", "n1", "n2"))]
)
def test_a_throttled_cable_is_found_over_real_tcp(four_nodes, cable, expected):
    flags = ["--pairing", "all", "--pages", "normal", "--size", "128KiB", "--samples", 5]
    four_nodes.control("throttle", cable, "30mbit")
    try:
        done = four_nodes.srun(APP, *flags, "--format", "json", "--timeout", 10)
    finally:
        four_nodes.control("restore", cable)
    assert done.status == 0
    assert done.records("end")[0]["result"] == "VERIFIED"
    assert [(s["kind"], *s["hosts"]) for s in done.records("suspect")] == [expected]
    slowest = min(r["metrics"]["bandwidth"]["median"] for r in done.results)
    assert slowest < 1.5 * 30e6 / 8  # The bucket lets a little more through than its rate.
