"""The ReFrame checks, under real ReFrame."""

import json
import sys
from pathlib import Path

import pytest

from acceptance.campaigns import HEADER, assert_result
from acceptance.jobs import runs_in
from support.cluster import cluster
from support.launch import SOURCE, program, run

REFRAME = Path(sys.executable).with_name("reframe")
LAPTOP = SOURCE / "acceptance/contracts/laptop.csv"
PARTITION = {"name": "all", "scheduler": "squeue", "launcher": "srun", "environs": ["builtin"]}

pytestmark = pytest.mark.skipif(not REFRAME.exists(), reason="needs ReFrame")


def reframe(slurm, folder, contract, *arguments, **partition):
    """Returns ReFrame's status, and its report of each check by name."""
    system = {"name": "rig", "hostnames": [".*"], "partitions": [PARTITION | partition]}
    site = {"systems": [system]}
    (folder / "settings.py").write_text(f"site_configuration = {site}")
    checks = SOURCE / "acceptance/reframe"
    command = [REFRAME, "-C", "settings.py", "-c", checks, "--report-file", "report.json", "-r"]
    command += ["-S", f"contract={contract}", "-S", f"bin={Path(program('signoff')).parent}"]
    env = {
        "HOME": str(folder),
        "TMPDIR": str(folder),
        "PYTHONDONTWRITEBYTECODE": "1",
        "RFM_ENABLE_RESULTS_STORAGE": "0",
    }
    finished = slurm.run([*command, *arguments], folder, env, timeout=900)
    cases = json.loads((folder / "report.json").read_text())["runs"][0]["testcases"]
    return finished.status, {case["name"]: case for case in cases}


def test_the_five_checks_pass_and_leave_results_for_signoff(slurm, tmp_path):
    for name in {line.split(",")[1] for line in LAPTOP.read_text().splitlines()[2:]}:
        program(name)
    status, checks = reframe(slurm, tmp_path, LAPTOP)
    assert status == 0
    assert [check["result"] for check in checks.values()] == ["pass"] * 5
    assert any(name.endswith(":NET-1") for name in checks["MpiPingpong"]["perfvalues"])
    assert_result(run("signoff", "--limits", LAPTOP, tmp_path / "results"), "PASS")


@pytest.mark.parametrize(
    ("where", "cause", "outcome"),
    [("size=8 link=*", "NET FAIL", "FAIL"), ("size=8", "NET NOT TESTED", "INCOMPLETE")],
)
def test_a_check_fails_with_its_clause_and_keeps_its_results(
    slurm, tmp_path, where, cause, outcome
):
    program("mpi_pingpong")
    contract = tmp_path / "my contract.csv"
    contract.write_text(
        f"{HEADER}NET,mpi_pingpong,{where} pages=normal,latency,best,<=,0.001,ns,,\n"
    )
    status, checks = reframe(slurm, tmp_path, contract, "-n", "MpiPingpong")
    assert status != 0
    assert cause in checks["MpiPingpong"]["fail_reason"]
    assert_result(run("signoff", "--limits", contract, tmp_path / "results"), outcome)


def test_a_miniapp_that_never_starts_fails_its_check(slurm, tmp_path):
    status, checks = reframe(
        slurm, tmp_path, LAPTOP, "-n", "KokkosUmap", "-S", "KokkosUmap.bin=absent"
    )
    assert status != 0
    assert "0 of 1 runs" in checks["KokkosUmap"]["fail_reason"]


def test_reruns_make_the_launches_that_a_clause_asks_for(slurm, tmp_path):
    program("kokkos_umap")
    contract = tmp_path / "contract.csv"
    contract.write_text(f"{HEADER}MAP,kokkos_umap,capacity=1Ki,time_per_op,best,<=,1,s,2,\n")
    status, _ = reframe(slurm, tmp_path, contract, "-n", "KokkosUmap", "--reruns=1")
    assert status == 0
    assert_result(run("signoff", "--limits", contract, tmp_path / "results"), "PASS")


def test_checks_get_their_nodes_and_gpus_to_themselves_one_after_another(tmp_path):
    checks = ("-n", "KokkosUmap", "-n", "OclUncoalesced")
    program("kokkos_umap"), program("ocl_uncoalesced")
    with cluster(nodes=2, gpu_nodes=2) as rig:
        status, _ = reframe(
            rig, tmp_path, LAPTOP, *checks, devices=[{"type": "gpu", "num_devices": 2}]
        )
        jobs = rig.run(["scontrol", "--oneliner", "show", "job"]).stdout.splitlines()
    assert status == 0
    assert ["OverSubscribe=NO" in job for job in jobs] == [True, True]
    first, second = sorted(runs_in(tmp_path / "results"), key=lambda run: run[0]["started"])
    assert first[-1]["ended"] <= second[0]["started"]
    assert {run[0]["environment"]["CUDA_VISIBLE_DEVICES"] for run in (first, second)} == {"0,1"}
