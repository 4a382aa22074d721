"""Under srun on several nodes, with real TCP through real switches."""

import contextlib

import pytest

from support.cluster import cluster
from support.launch import run_json

APP = "mpi_pingpong"
BULK = ("--size", "128KiB", "--pages", "normal", "--format", "json", "--timeout", 20)
HEADER = "id,miniapp,where,metric,stat,op,limit,unit\n"


@pytest.fixture(scope="module", params=["blocks", "dealt"])
def rig(request):
    """Three leaves of three nodes."""
    with cluster(nodes=9, leaves=3, cabling=request.param, rate="100mbit") as running:
        running.leaves = {
            f"n{i + 1}": f"leaf{(i // 3 if request.param == 'blocks' else i % 3) + 1}"
            for i in range(9)
        }
        yield running


@contextlib.contextmanager
def throttled(rig, **rates):
    for part, rate in rates.items():
        rig.control("throttle", part, rate)
    try:
        yield
    finally:
        for part in rates:
            rig.control("restore", part)


def suspects(done):
    assert done.status == 0
    return sorted(
        " ".join([s["kind"], *s.get("switches", []), *s["hosts"]]) for s in done.records("suspect")
    )


def screen(rig, *flags, **how):
    return rig.srun(APP, "--pairing", "all", "--samples", 3, *BULK, *flags, **how)


def test_slurm_gives_the_topology_without_a_flag(rig):
    done = rig.srun(APP, "--pairing", "near,far", "--samples", 3, *BULK)
    assert suspects(done) == []
    for result in done.results:
        subject, case = result["subject"], result["case"]
        assert subject["switch"] == rig.leaves[subject["host"]]
        assert subject["peer_switch"] == rig.leaves[subject["peer"]]
        assert case["hops"] == {"near": 1, "far": 3}[case["pairing"]]
        assert (subject["switch"] == subject["peer_switch"]) == (case["pairing"] == "near")
        assert result["details"]["nic"] == "hsn0"
    for pairing in ("near", "far"):
        subjects = [r["subject"] for r in done.results if r["case"]["pairing"] == pairing]
        assert {s[end] for s in subjects for end in ("host", "peer")} == set(rig.leaves)


def test_what_scontrol_prints_is_the_same_topology(rig, tmp_path):
    (tmp_path / "tree").write_text(rig.run(["scontrol", "show", "topology"]).stdout)
    flags = ("--pairing", "far", "--samples", 3, "--topology", tmp_path / "tree", *BULK)
    done = rig.srun(APP, *flags, env={"SLURM_TOPOLOGY_ADDR": ""})
    assert len(done.results) == 8
    assert all(r["subject"]["switch"] == rig.leaves[r["subject"]["host"]] for r in done.results)


def test_a_file_that_is_at_odds_with_slurm_is_refused(rig, tmp_path):
    (tmp_path / "stale").write_text(
        "SwitchName=a Nodes=n[1-2,4]\nSwitchName=b Nodes=n[3,5-9]\nSwitchName=top Switches=a,b\n"
    )
    done = rig.srun(APP, "--pairing", "far", "--topology", tmp_path / "stale", *BULK)
    assert (done.status, done.results) == (1, [])
    assert "Slurm put different nodes on a leaf together" in done.stderr


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ({"n2": "40mbit"}, ["node n2"]),
        ({"leaf2": "75mbit"}, ["switch leaf2"]),
        ({"n2": "40mbit", "leaf2": "75mbit"}, ["node n2", "switch leaf2"]),
        ({"n1:n9": "40mbit"}, ["link n1 n9"]),
    ],
    ids=["node", "uplink", "both", "link"],
)
def test_exactly_what_is_throttled_is_named(rig, rates, expected):
    with throttled(rig, **rates):
        assert suspects(screen(rig)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_a_healthy_fabric_has_no_suspect(rig, seed):
    assert suspects(screen(rig, "--seed", seed)) == []


def test_a_bisection_clause_fails_only_when_an_uplink_is_throttled(rig, tmp_path):
    contract = tmp_path / "contract.csv"
    where = "test=stream window=4 size=128KiB pages=normal pairing=far"
    contract.write_text(f"{HEADER}CUT,{APP},{where},aggregate_bandwidth,mean,>=,300,Mb/s\n")

    def verdicts(folder):
        done = rig.srun(APP, "--limits", contract, "--out", tmp_path / folder, "--format", "json")
        assert {r["details"]["aggregate_pairs"] for r in done.results} == {4}
        judged = run_json("signoff", "--limits", contract, tmp_path / folder)
        return [d.records("verdict")[0]["verdict"] for d in (done, judged)]

    assert verdicts("healthy") == ["PASS", "PASS"]
    with throttled(rig, leaf2="75mbit"):
        assert verdicts("throttled") == ["FAIL", "FAIL"]


def test_with_two_leaves_both_are_named():
    with cluster(nodes=6, leaves=2, rate="100mbit") as rig:
        assert suspects(screen(rig)) == []
        with throttled(rig, leaf1="75mbit"):
            done = screen(rig)
    assert suspects(done) == ["switch leaf1 leaf2"]
    assert "cannot tell" in done.records("suspect")[0]["evidence"]
