"""campaign.sbatch on a Slurm of several nodes: healthy, slow, repaired and interrupted."""

import itertools
import json
import time

import pytest

from acceptance.jobs import DISK, MAP, NET, PING, Jobs, runs_in, with_stand_in
from support.cluster import cluster
from support.launch import run_json


@pytest.fixture(scope="module")
def rig():
    with cluster(nodes=4, leaves=1) as running:
        yield running


def test_a_slow_node_fails_and_then_passes_after_its_repair(rig, tmp_path):
    jobs = Jobs(rig, tmp_path, NET, MAP)
    rig.control("throttle", "n3", "10mbit")
    status = jobs.run(LAUNCHES=3)
    rig.control("restore", "n3")
    assert (status, jobs.excluded) == (5, "n3")
    assert "step 2 of 6: kokkos_umap on n[1-4]" in jobs.log
    assert "so far: FAIL NET; NOT TESTED MAP; pull n3" in jobs.log
    assert rig.run(["sh", "-e", jobs.folder / "drain.sh"]).status == 0
    assert "n3 shakedown: fails NET" in rig.run(["sinfo", "-hRo", "%N %E"]).stdout
    rig.run(["scontrol", "update", "NodeName=n3", "State=RESUME"])

    assert jobs.run(LAUNCHES=3) == 5
    assert jobs.run(REPAIRED="n9") == 1
    assert len(jobs.entries("began")) == 6
    assert (jobs.run(REPAIRED="n3"), jobs.excluded) == (0, "")
    assert [step[3:5] for step in jobs.entries("began")[6:]] == [
        ["mpi_pingpong", "n[1-4]"],
        ["kokkos_umap", "n3"],
    ]
    assert "1 repair: n3" in jobs.report
    assert jobs.log.count("RESULT: ") == 3


@pytest.mark.parametrize(
    ("interruption", "cause"),
    [
        (["scancel"], "the job was cancelled"),
        (["scancel", "--batch", "--signal=USR1"], "the time limit was near"),
    ],
    ids=["cancel", "time limit"],
)
def test_an_interrupted_campaign_has_a_report_and_resumes_to_the_same_verdicts(
    rig, tmp_path, interruption, cause
):
    too_fast = PING.replace("PING", "FAST").replace("1,s", "1,ns")
    jobs = Jobs(rig, tmp_path, NET, too_fast, DISK)
    jobs.start(LAUNCHES=2)
    jobs.await_step(3)
    rig.run([*interruption, "--name=shakedown"])
    jobs.finish()
    assert "RESULT: INCOMPLETE" in jobs.log
    assert cause in jobs.report
    before = {path: path.read_bytes() for path in jobs.folder.glob("step-*/*")}

    assert jobs.run(LAUNCHES=2) == 5
    assert jobs.verdicts() == {"NET": "PASS", "FAST": "FAIL", "DISK": "PASS"}
    assert (len(jobs.entries("ended")), jobs.excluded) == (4, "")
    assert cause in jobs.report
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("nodes", [5, 7])
def test_a_healthy_odd_number_of_nodes_passes_with_every_pair(tmp_path, nodes):
    with cluster(nodes=nodes) as rig:
        jobs = Jobs(rig, tmp_path, NET, PING)
        assert jobs.run(LAUNCHES=1) == 0
    results = [record for run in runs_in(jobs.folder) for record in run if "case" in record]
    pairs = [
        sorted([r["subject"]["host"], r["subject"]["peer"]])
        for r in results
        if r["case"]["pairing"] == "all"
    ]
    hosts = [f"n{i + 1}" for i in range(nodes)]
    assert sorted(map(tuple, pairs)) == list(itertools.combinations(hosts, 2))


def test_gpus_reach_the_steps_of_the_nodes_that_have_them(tmp_path):
    on_gpus = MAP.replace("MAP", "GPU").replace("1Ki", "2Ki host=n[2-3]")
    with cluster(nodes=3, gpu_nodes=2) as rig:
        jobs = Jobs(rig, tmp_path, MAP, on_gpus)
        assert jobs.run(LAUNCHES=1) == 0
    shown = [
        (
            run[0]["hosts"][0],
            run[1]["case"]["capacity"],
            run[0]["environment"].get("CUDA_VISIBLE_DEVICES"),
        )
        for run in runs_in(jobs.folder)
    ]
    assert sorted(shown) == [
        ("n1", 1024, None),
        *((host, capacity, "0,1") for host in ("n2", "n3") for capacity in (1024, 2048)),
    ]


def test_a_clause_on_a_long_trace_gets_its_file(rig, tmp_path):
    trace = tmp_path / "trace.json"
    trace.write_text(json.dumps([{"pattern": list(range(2000)), "count": 1}]))
    (listed,) = run_json("pgas_gather", "--patterns", trace, "--target=local", "--dry-run").records(
        "case"
    )
    where = f"op=gather target=local count=1 pattern={listed['case']['pattern']}"
    jobs = Jobs(rig, tmp_path, f"TRACE,pgas_gather,{where},bandwidth,best,>,1,B/s,,")
    assert jobs.run(LAUNCHES=1) == 1
    assert jobs.run(LAUNCHES=1, TRACES=trace) == 0


def test_a_later_job_keeps_the_campaign_s_disk_and_load(rig, tmp_path):
    jobs = Jobs(rig, tmp_path, DISK)
    (tmp_path / "my scratch").mkdir()
    assert jobs.run("--nodes=1", LAUNCHES=1, IO_DIR="my scratch", IO_RANKS_PER_NODE=1) == 0
    assert jobs.run("--nodes=1", "--nodelist=n1", LAUNCHES=2) == 0
    launches = [(run[0]["ranks"], run[1]["subject"]["path"]) for run in runs_in(jobs.folder)]
    assert launches == 2 * [(1, str(tmp_path / "my scratch"))]


def test_a_repair_is_recorded_though_an_earlier_job_had_the_same_id(rig, tmp_path):
    jobs = Jobs(rig, tmp_path, MAP)
    assert jobs.run("--nodes=1", LAUNCHES=1) == 0
    repairs = jobs.folder / "repairs.txt"
    repairs.write_text(f"n1 2026-01-01T00:00:00Z job {int(jobs.job) + 1}\n")
    assert jobs.run("--nodes=1", "--nodelist=n1", REPAIRED="n1") == 0
    assert len(jobs.entries("began")) == 2


@pytest.mark.parametrize(("exists", "status"), [(True, 0), (False, 1)])
def test_a_new_io_dir_is_measured_though_the_clauses_are_met(rig, tmp_path, exists, status):
    jobs = Jobs(rig, tmp_path, DISK + ",in-memory", columns=",allow")
    assert jobs.run(LAUNCHES=1) == 0
    if exists:
        (tmp_path / "scratch").mkdir()
    assert jobs.run(LAUNCHES=1, IO_DIR=tmp_path / "scratch") == status
    assert len(jobs.entries("began")) == 2


def test_a_new_io_dir_is_owed_on_every_node(rig, tmp_path):
    jobs = Jobs(
        rig, tmp_path, DISK.replace("grid", "nodes=1 grid") + ",in-memory", columns=",allow"
    )
    assert jobs.run(LAUNCHES=1) == 0
    (tmp_path / "scratch").mkdir()
    assert jobs.run("--nodes=3", "--nodelist=n[1-3]", LAUNCHES=1, IO_DIR="scratch") == 1
    assert f"n4 got no figure in {tmp_path}/scratch" in jobs.report
    assert jobs.run(LAUNCHES=1) == 0


@pytest.mark.parametrize(("ahead", "status"), [(2, 0), (3600, 1)])
def test_a_job_whose_clock_is_behind_the_journal_does_not_start(rig, tmp_path, ahead, status):
    jobs = Jobs(rig, tmp_path, MAP)
    assert jobs.run("--nodes=1", "--nodelist=n1", LAUNCHES=1) == 0
    date = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + ahead))
    with (jobs.folder / "campaign.journal").open("a") as journal:
        print(date, "checked", "n1", "n1", sep="\t", file=journal)
    assert jobs.run("--nodes=1", "--nodelist=n1", LAUNCHES=1) == status
    assert ("before the last entry" in jobs.log) == bool(status)
    assert "went back" not in jobs.report


@pytest.mark.parametrize("killed", [False, True])
def test_a_script_that_was_killed_between_steps_is_pointed_out(rig, tmp_path, killed):
    jobs = Jobs(rig, tmp_path, MAP)
    kill = 'case "$*" in *--plan*) kill -KILL "$SLURM_TASK_PID"; exit 1 ;; esac'
    programs = with_stand_in(tmp_path, "signoff", kill if killed else ":")
    jobs.run("--nodes=1", "--nodelist=n1", LAUNCHES=1, SHAKEDOWN_BIN=programs)
    assert jobs.run("--nodes=1", "--nodelist=n1", LAUNCHES=1) == 0
    assert ("n1 ran a script that ended without notice" in jobs.report) == killed
