"""campaign.sbatch, and the exclude file, under a real Slurm."""

from pathlib import Path

import pytest

from acceptance.campaigns import HEADER, STATUS, Page, device, flowed, gpu
from acceptance.jobs import SCRIPT, runs_in, with_stand_in
from support.launch import SOURCE, program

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


@pytest.mark.parametrize(("started", "outcome"), [(2, "PASS"), (1, "INCOMPLETE")])
def test_a_task_that_never_starts_makes_the_campaign_incomplete(slurm, tmp_path, started, outcome):
    """The stand-in for the miniapp starts this many of a step's two tasks."""
    script = f'[ -z "$SLURM_STEP_ID" ] || [ $SLURM_PROCID -lt {started} ] || exit 1'
    programs = with_stand_in(tmp_path, "kokkos_umap", script)
    variables = {"SHAKEDOWN_BIN": programs, "DEVICES_PER_NODE": "2"}
    status, output = submit(slurm, tmp_path, HEADER + MAP.format(1, ""), **variables)
    assert status == STATUS[outcome]
    assert f"RESULT: {outcome} " in output


def test_ranks_are_bound_and_each_clause_gets_its_own_number(slurm, tmp_path):
    contract = HEADER.strip() + ",ranks_per_node\n"
    for name, ranks in (("'$(id)' [a]", 1), ("-two", 2)):
        contract += f"{name},pgas_gather,op=gather target=local pattern=dense size={ranks}KiB,"
        contract += f"bandwidth,best,>=,1,MB/s,,,{ranks}\n"
    program("pgas_gather")
    assert submit(slurm, tmp_path, contract)[0] == 0
    runs = runs_in(tmp_path / "my campaign")
    assert [(run[0]["ranks"], {r["case"]["size"] for r in run if "case" in r}) for run in runs] == [
        (1, {1024}),
        (2, {2048}),
    ]
    assert all("mask_cpu" in run[0]["environment"]["SLURM_CPU_BIND_TYPE"] for run in runs)
