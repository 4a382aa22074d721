"""campaign.sbatch on a Slurm of several nodes, where what dies is not needed by the last step."""

import time

import pytest

from acceptance.jobs import MAP, NET, PING, Jobs, wait_until, with_stand_in
from acceptance.test_dead_nodes import IMPATIENT
from support.cluster import cluster
from support.launch import preload, program

ON_N2 = MAP.replace("1Ki", "1Ki host=n2")


def start_and_hold(jobs, timeout=10, meanwhile=":"):
    """Until the last step has begun, which goes on once the file that is returned exists.
    Each of its tasks keeps running `meanwhile`."""
    go = jobs.home / "go"
    hold = f'[ -z "$SLURM_STEP_ID" ] || until [ -e "{go}" ]; do {meanwhile}; sleep 0.1; done'
    programs = with_stand_in(jobs.home, "kokkos_umap", hold)
    jobs.start("--no-requeue", LAUNCHES=1, TIMEOUT=timeout, SHAKEDOWN_BIN=programs)
    wait_until(lambda: any(jobs.folder.glob("step-*-kokkos_umap")))
    return go


@pytest.mark.parametrize(
    ("part", "pulled", "cause"),
    [("n4", "n4", "MPI cannot reach it"), ("leaf2", "", "MPI failed on half of the nodes")],
)
def test_the_nodes_are_checked_before_the_campaign_passes(tmp_path, part, pulled, cause):
    with cluster(nodes=4, leaves=2, conf=IMPATIENT) as rig:
        jobs = Jobs(rig, tmp_path, NET, ON_N2)
        go = start_and_hold(jobs)
        rig.control("unplug", part)
        go.touch()
        assert (jobs.finish(), jobs.excluded) == (1, pulled)
        assert cause in jobs.report
        assert "Killed" not in jobs.log
        rig.control("restore", part)
        assert (jobs.run(LAUNCHES=1, REPAIRED=pulled), jobs.excluded) == (0, "")


def restart(rig, node):
    rig.control("crash", node)
    rig.control("boot", node)


def test_a_node_that_restarts_while_it_sits_out_is_named(tmp_path):
    with cluster(nodes=3, leaves=1, conf=IMPATIENT) as rig:
        jobs = Jobs(rig, tmp_path, NET, ON_N2)
        go = start_and_hold(jobs)
        restart(rig, "n3")
        go.touch()
        assert (jobs.finish(), jobs.excluded) == (1, "n3")


@pytest.mark.parametrize(
    ("node", "outcome", "says"),
    [("n1", (1, "n1"), "restarted in the middle of a job"), ("n3", (0, ""), "n3 restarted before")],
)
def test_after_a_job_s_end_only_the_restart_of_the_script_s_node_is_a_crash(
    tmp_path, node, outcome, says
):
    with cluster(nodes=3, leaves=1, conf=IMPATIENT) as rig:
        jobs = Jobs(rig, tmp_path, NET, ON_N2)
        start_and_hold(jobs)
        restart(rig, node)
        rig.run(["scancel", "--name=shakedown"])
        assert (jobs.run("--nodes=2", f"--exclude={node}", LAUNCHES=1), jobs.excluded) == (1, "")
        assert (jobs.run(LAUNCHES=1), jobs.excluded) == outcome
        assert says in jobs.report


@pytest.mark.parametrize(("restarts", "outcome"), [(False, (0, "")), (True, (1, "n2"))])
def test_a_silent_step_is_ended_only_if_its_node_is_gone(tmp_path, restarts, outcome):
    with cluster(nodes=2, leaves=1, conf=IMPATIENT) as rig:
        jobs = Jobs(rig, tmp_path, MAP)
        go = start_and_hold(jobs, timeout=5)
        if restarts:  # Unknown to Slurm, whose task never ends.
            rig.run(["sh", "-c", 'cat /proc/sys/kernel/random/uuid >"$CLUSTER_DIR/n2.boot"'])
            wait_until(lambda: jobs.entries("lost"))
        else:
            time.sleep(12)
        go.touch()
        assert (jobs.finish(), jobs.excluded) == outcome


def test_a_requeue_records_no_second_repair(tmp_path):
    with cluster(nodes=3, leaves=1, conf=IMPATIENT) as rig:
        jobs = Jobs(rig, tmp_path, NET)
        assert jobs.run(LAUNCHES=1) == 0
        rig.control("unplug", "n3")
        assert (jobs.run(REPAIRED="n3", TIMEOUT=10), jobs.excluded) == (1, "n3")
        rig.control("restore", "n3")
        rig.run(["scontrol", "requeue", jobs.job.strip()])
        rig.run(["scontrol", "update", f"JobId={jobs.job.strip()}", "StartTime=now"])
        assert (jobs.finish(), jobs.excluded) == (1, "n3")
        assert "going on with the repair of n3" in jobs.log


def test_a_node_outside_the_job_is_named_if_slurm_has_it_down(tmp_path):
    with cluster(nodes=3, leaves=1) as rig:
        jobs = Jobs(rig, tmp_path, MAP)
        assert jobs.run(LAUNCHES=1) == 0
        for state, outcome in [("drain", (0, "")), ("down", (1, "n3"))]:
            rig.run(["scontrol", "update", "NodeName=n3", f"State={state}", "Reason=test"])
            assert (jobs.run("--nodes=2", LAUNCHES=1), jobs.excluded) == outcome
            assert "n3 was drained" in jobs.report


@pytest.mark.parametrize(
    ("state", "by"), [("drain", "NHC"), ("fail", "NHC"), ("drain", "shakedown")]
)
def test_a_node_that_another_check_drains_is_pointed_out(tmp_path, state, by):
    with cluster(nodes=3, leaves=1) as rig:
        jobs = Jobs(rig, tmp_path, MAP)
        go = start_and_hold(jobs)
        rig.run(["scontrol", "update", "NodeName=n3", f"State={state}", f"Reason={by}: bad DIMM"])
        go.touch()
        assert (jobs.finish(), jobs.excluded) == (0, "")
        assert (
            jobs.report.count("was drained") == jobs.report.count(f"n3 was drained, for '{by}") > 0
        )


@pytest.mark.parametrize(
    ("death", "end"),
    [("", "USR1"), ("BUS", "USR1"), ("KILL", "USR1"), ("", "KILL"), ("BUS", "KILL")],
)
def test_the_job_s_end_does_not_excuse_a_task_that_had_crashed(tmp_path, death, end):
    crashes = bool(death)
    with cluster(nodes=2, leaves=1) as rig:
        jobs = Jobs(rig, tmp_path, MAP)
        crash = f'[ "$SLURM_PROCID" = 0 ] || kill -{death} $$'
        go = start_and_hold(jobs, timeout=300, meanwhile=crash if crashes else ":")
        output = jobs.folder / "step-0001-kokkos_umap/output.txt"
        wait_until(lambda: output.exists() and (not crashes or "task 1: " in output.read_text()))
        rig.run(["scancel", "--batch", f"--signal={end}", "--name=shakedown"])
        jobs.finish()
        go.touch()
        assert (jobs.run(LAUNCHES=1), jobs.excluded) == (int(crashes), "")
        assert ("a task crashed or hung before" in jobs.report) == crashes


@pytest.mark.parametrize(("victim", "status"), [(9, 0), (1, 1)])
def test_a_wrong_answer_that_only_the_check_gets_is_kept(tmp_path, victim, status):
    with cluster(nodes=2, leaves=1) as rig:
        jobs = Jobs(rig, tmp_path, PING)
        shim = preload("mpi_pingpong_faults")
        fault = f"export VICTIM={victim} FLIP_FROM=0 LD_PRELOAD={shim}:$LD_PRELOAD"
        programs = with_stand_in(jobs.home, "mpi_pingpong", f'[ "$1" != --size ] || {fault}')
        assert jobs.run(LAUNCHES=1, SHAKEDOWN_BIN=programs) == status
        assert ("a check of the nodes got a wrong answer" in jobs.report) == bool(status)
        assert ("WRONG: " in jobs.log) == bool(status)


def test_a_cancel_during_the_check_does_not_excuse_the_step_that_died(tmp_path):
    with cluster(nodes=2, leaves=1) as rig:
        jobs = Jobs(rig, tmp_path, PING)
        script = """case "$*" in *--out*) touch died; exit 1 ;; --size*) [ ! -e died ] || sleep 20 ;; esac"""
        jobs.start(LAUNCHES=1, SHAKEDOWN_BIN=with_stand_in(jobs.home, "mpi_pingpong", script))
        wait_until(lambda: (tmp_path / "died").exists() and "did not finish" in jobs.log)
        rig.run(["scancel", "--name=shakedown"])
        jobs.finish()
        assert jobs.run(LAUNCHES=1) == 1
        assert "a task crashed or hung before" in jobs.report
        (jobs.folder / "step-0001-mpi_pingpong-crashed.jsonl").unlink()
        assert jobs.run(LAUNCHES=1) == 0


@pytest.mark.parametrize("silent", [False, True])
def test_a_node_outside_the_job_that_does_not_answer_slurm_is_pointed_out(tmp_path, silent):
    with cluster(nodes=3, leaves=1) as rig:
        jobs = Jobs(rig, tmp_path, MAP)
        assert jobs.run(LAUNCHES=1) == 0
        if silent:
            rig.control("freeze", "n3")
            rig.run(["scontrol", "update", "NodeName=n3", "State=NoResp"])
        assert (jobs.run("--nodes=2", "--exclude=n3", LAUNCHES=1), jobs.excluded) == (0, "")
        assert ("n3 did not answer Slurm" in jobs.report) == silent


@pytest.mark.parametrize(
    ("victim", "signal", "status"), [(1, "SEGV", 1), (2, "SEGV", 0), (1, "ABRT", 0)]
)
def test_a_node_that_dropped_out_excuses_no_crash_on_another(tmp_path, victim, signal, status):
    with cluster(nodes=3, leaves=1, conf=IMPATIENT) as rig:
        jobs = Jobs(rig, tmp_path, PING.replace("size=8", "pairing=all size=8"))
        script = f"""case "$*" in *--out*step-0001*) touch began
            until [ -e go ] && [ $SLURM_PROCID = {victim} ]; do sleep 0.1; done
            kill -{signal} $$ ;; esac"""
        jobs.start(
            LAUNCHES=1, TIMEOUT=10, SHAKEDOWN_BIN=with_stand_in(tmp_path, "mpi_pingpong", script)
        )
        wait_until((tmp_path / "began").exists)
        rig.control("unplug", "n3")
        (tmp_path / "go").touch()
        assert (jobs.finish(), jobs.excluded) == (1, "n3")
        rig.control("restore", "n3")
        assert (jobs.run(REPAIRED="n3"), jobs.excluded) == (status, "")
        assert ("a task crashed or hung before" in jobs.report) == bool(status)


@pytest.mark.parametrize("victim", [9, 1])
def test_a_task_that_crashes_after_its_last_result_is_pointed_out(tmp_path, victim):
    with cluster(nodes=2, leaves=1) as rig:
        jobs = Jobs(rig, tmp_path, MAP)
        crash = f'"{program("kokkos_umap")}" "$@"; kill -BUS $$'
        script = f'[ -z "$SLURM_STEP_ID" ] || [ $SLURM_PROCID != {victim} ] || {{ {crash}; }}'
        programs = with_stand_in(tmp_path, "kokkos_umap", script)
        assert (jobs.run(LAUNCHES=1, SHAKEDOWN_BIN=programs), jobs.excluded) == (0, "")
        assert ("n2 had a task end with Bus error" in jobs.report) == (victim == 1)


def test_nodes_behind_a_dead_uplink_are_not_cleared_among_themselves(tmp_path):
    with cluster(nodes=4, leaves=2, conf=IMPATIENT) as rig:
        jobs = Jobs(rig, tmp_path, PING)
        rig.control("unplug", "leaf2")
        for node in ("n3", "n4"):
            assert jobs.run("--nodes=3", f"--nodelist=n1,n2,{node}", LAUNCHES=1, TIMEOUT=10) == 1
        assert jobs.excluded == "n3,n4"
        assert (jobs.run("--nodes=2", "--nodelist=n3,n4", REPAIRED="n3,n4"), jobs.excluded) == (
            1,
            "",
        )
        assert "MPI could not reach n3 from n1, and no check has had both" in jobs.report
        rig.control("restore", "leaf2")
        assert jobs.run() == 0
