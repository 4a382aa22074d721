"""campaign.sbatch, and the exclude file, under a real Slurm."""

import json
import os
from pathlib import Path

import pytest

from acceptance.campaigns import HEADER, Page, assert_result, device, flowed, gpu, net
from support.cluster import cluster
from support.launch import SOURCE, finish, program, start

SCRIPT = SOURCE / "acceptance/campaign.sbatch"
MAP = "MAP,kokkos_umap,table=flat keys=near capacity=1Ki,time_per_op,best,<=,{},s,{},\n"


def submit(slurm, folder, clauses, **variables):
    """Returns the job's status and output."""
    (folder / "my contract.csv").write_text(clauses)
    env = {"SHAKEDOWN_BIN": str(Path(program("signoff")).parent), "LAUNCHES": "1"} | variables
    command = ["sbatch", "--wait", f"--nodes={slurm.nodes}", "--output=job.txt", SCRIPT]
    command += ["my contract.csv", "my campaign"]
    status = slurm.run(command, cwd=folder, env=env, timeout=900).status
    output = (folder / "job.txt").read_text()
    print(output)
    return status, flowed(output)


def test_a_whole_campaign_ends_in_a_report(slurm, tmp_path):
    laptop = (SOURCE / "acceptance/contracts/laptop.csv").read_text()
    for name in {line.split(",")[1] for line in laptop.splitlines()[2:]}:
        program(name)
    status, output = submit(slurm, tmp_path, laptop)
    assert status == 0
    assert "RESULT: PASS" in output
    assert "report: PASS" in Page((tmp_path / "my campaign/report.html").read_text()).text
    assert (tmp_path / "my campaign/exclude.txt").read_text() == ""


def test_a_miss_stops_nothing_and_each_step_is_one_launch(slurm, tmp_path):
    program("kokkos_umap")
    contract = HEADER + MAP.format(1e-15, 2)
    status, output = submit(slurm, tmp_path, contract, LAUNCHES="2", DEVICES_PER_NODE="2")
    assert status == 5
    assert "2 launches on 1 host, from 4 files" in output
    assert (tmp_path / "my campaign/exclude.txt").read_text() == "n1\n"


def test_a_mistake_in_the_contract_stops_the_job_before_it_measures(slurm, tmp_path):
    program("kokkos_umap")
    status, output = submit(slurm, tmp_path, HEADER + MAP.format(1, "").replace("keys", "kees"))
    assert status == 1
    assert "line 2" in output
    assert not (tmp_path / "my campaign").exists()


def test_an_earlier_campaign_s_folder_is_left_alone(slurm, tmp_path):
    (tmp_path / "my campaign").mkdir()
    (tmp_path / "my campaign/contract.csv").write_text("signed")
    status, output = submit(slurm, tmp_path, HEADER + MAP.format(1, ""))
    assert status == 1
    assert "not empty" in output
    assert (tmp_path / "my campaign/contract.csv").read_text() == "signed"


def test_a_step_that_never_starts_makes_the_campaign_incomplete(slurm, tmp_path):
    program("mpi_pingpong")
    contract = HEADER + "NET,mpi_pingpong,size=8 link=*,latency,best,<=,1,s,,\n"
    status, output = submit(slurm, tmp_path, contract, RANKS_PER_NODE="9999")
    assert status == 1
    assert "never-started.jsonl is empty" in output


@pytest.mark.parametrize(("gbs", "accepted"), [(100, True), (1, False)])
def test_sbatch_takes_the_exclude_file(slurm, campaign, gbs, accepted):
    campaign.launch(gpu("n1", gbs))
    command = ["sbatch", "--test-only", "--wrap=true"]
    finished = slurm.run([*command, "--exclude=" + campaign.pulled(device()).strip()])
    assert (finished.status == 0) == accepted
    if not accepted:
        by_path = slurm.run([*command, "--exclude=./exclude.txt"], cwd=campaign.folder)
        assert "configuration is not available" in finished.stderr
        assert by_path.stderr == finished.stderr


@pytest.mark.parametrize("hostlist", ["n[08-11],m1", "r[1-2]n[001-003,010]", "n[9-11]"])
def test_a_hostlist_means_what_it_does_to_scontrol(slurm, campaign, hostlist):
    names = slurm.run(["scontrol", "show", "hostnames", hostlist]).stdout.split()
    campaign.launch(*map(gpu, names))
    finished = campaign.signoff("--hosts", hostlist)
    assert (finished.status, finished.stderr) == (0, "")


@pytest.mark.parametrize(
    ("where", "sitting_out"), [("", ["n3", "n1"]), ("pairing=all", ["n3", "n1", "n2"])]
)
def test_with_three_nodes_they_take_turns_to_sit_out(tmp_path, where, sitting_out):
    program("mpi_pingpong")
    contract = HEADER + net(f"size=8 pages=normal {where}", limit=1e6) + "\n"
    with cluster(nodes=3) as rig:
        status, output = submit(rig, tmp_path, contract)
    files = sorted((tmp_path / "my campaign/launch-1").glob("*/*.jsonl"))
    headers = [json.loads(file.read_text().splitlines()[0]) for file in files]
    assert [set(header["hosts"]) for header in headers] == [
        {"n1", "n2", "n3"} - {node} for node in sitting_out
    ]
    assert status == 0
    assert "RESULT: PASS" in output


@pytest.mark.parametrize(("started", "outcome"), [(2, "PASS"), (1, "INCOMPLETE")])
def test_a_task_that_never_starts_makes_the_campaign_incomplete(tmp_path, started, outcome):
    """The stand-in for srun starts this many of a step's two tasks."""
    srun = f"""while [ "${{1#--}}" != "$1" ]; do shift; done; for _ in $(seq {started}); do "$@"; done"""
    for name, body in (("scontrol", "uname -n"), ("srun", srun)):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "contract.csv").write_text(HEADER + MAP.format(1, ""))
    path = f"{tmp_path}:{Path(program('kokkos_umap')).parent}:{os.environ['PATH']}"
    env = {"PATH": path, "SLURM_JOB_NODELIST": "a", "SLURM_CPUS_ON_NODE": "2"}
    env |= {"LAUNCHES": "1", "DEVICES_PER_NODE": "2", "OMP_NUM_THREADS": "1"}
    assert_result(finish(start([SCRIPT, "contract.csv", "out"], cwd=tmp_path, env=env)), outcome)
