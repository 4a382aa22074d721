"""A soak through campaign.sbatch, on a Slurm of several nodes."""

from acceptance.jobs import MAP, NET, Jobs, with_stand_in
from support.cluster import cluster


def test_a_soak_catches_a_node_that_is_slow_for_part_of_it(tmp_path):
    healthy = NET.replace("NET", "OTHERS").replace("=all", "=all host=n[1-2] peer=n[1-2]")
    with cluster(nodes=4, leaves=1) as rig:
        clauses = [clause + ",2min,worst" for clause in (NET, healthy)]
        jobs = Jobs(rig, tmp_path, *clauses, columns=",duration,across")
        jobs.start()
        jobs.await_step(14)
        rig.control("throttle", "n3", "20mbit")
        jobs.await_step(18)
        rig.control("restore", "n3")
        assert (jobs.finish(), jobs.excluded) == (5, "n3")
    assert jobs.verdicts() == {"NET": "FAIL", "OTHERS": "PASS"}
    assert "NET: best bandwidth over time" in jobs.report
    assert "keep it running" not in jobs.report


def test_a_soak_that_keeps_breaking_off_is_left(tmp_path):
    pause = (
        '[ -z "$SLURM_STEP_ID" ] || { echo >>steps; [ $(($(wc -l <steps) % 2)) = 0 ] || sleep 4; }'
    )
    with cluster(nodes=1, leaves=1) as rig:
        jobs = Jobs(rig, tmp_path, MAP + ",25s", columns=",duration")
        programs = with_stand_in(tmp_path, "kokkos_umap", pause)
        assert jobs.run("--time=4", LAUNCHES=1, SHAKEDOWN_BIN=programs) == 1
    assert "stopped, since" not in jobs.log
    assert "keep it running" in jobs.report
