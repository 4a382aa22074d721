"""With one call in a sample, transfer 0 is the checked pass, 1 the warm-up and 2 the first sample."""

import pytest

from support.launch import UNHOOKED, run_json

CASE = "--pattern random --density 0.5 --size 800"


def faulty(flags, target="remote", calls=1, **env):
    flags += f" --target {target} --samples 3 --max-iterations {calls}"
    return run_json("pgas_gather", *flags.split(), ranks=2, shims=["pgas_gather_faults"], env=env)


def reason_it_is_wrong(done):
    assert done.status == 2
    assert done.records("end")[0]["result"] == "WRONG"
    (wrong,) = [result for result in done.results if result["status"] == "wrong"]
    assert not wrong.get("metrics")
    return wrong["reason"]


@pytest.mark.parametrize(("op", "sender"), [("gather", 1), ("scatter", 0), ("copy", 0)])
def test_one_flipped_bit_in_a_middle_sample_is_wrong(op, sender):
    reason = reason_it_is_wrong(faulty(f"{CASE} --op {op}", VICTIM=sender, FLIP=3))
    assert f"(rank {1 - sender}) after sample 2, element 50 " in reason


@pytest.mark.parametrize(("op", "receiver"), [("gather", 0), ("scatter", 1)])
def test_the_last_samples_data_cannot_stand_in_for_a_lost_message(op, receiver):
    assert "sample 3" in reason_it_is_wrong(faulty(f"{CASE} --op {op}", VICTIM=receiver, DISCARD=4))


@pytest.mark.parametrize("op", ["gather", "scatter", "copy"])
def test_a_dropped_datatype_transfer_is_wrong(op):
    done = faulty(f"{CASE} --op {op} --method datatype", VICTIM=0, LOSE=4)
    assert "never arrived" in reason_it_is_wrong(done)


@pytest.mark.parametrize("op", ["gather", "scatter"])
def test_one_dropped_element_is_wrong(op):
    after_the_trials = 12 * 100
    done = faulty(f"{CASE} --op {op} --method element", VICTIM=0, LOSE=after_the_trials + 207)
    assert "sample 1, element 7 " in reason_it_is_wrong(done)


@pytest.mark.parametrize("op", ["gs", "multi-scatter"])
def test_a_dropped_transfer_of_two_patterns_is_wrong(op):
    flags = f"--op {op} --pattern 5,0,3 --pattern-scatter 2,0,1 --count 4 --method datatype"
    assert "never arrived" in reason_it_is_wrong(faulty(flags, VICTIM=0, LOSE=3))


@pytest.mark.parametrize(("op", "sender"), [("gather", 1), ("scatter", 0)])
def test_data_that_is_one_call_old_is_wrong(op, sender):
    done = faulty(f"{CASE} --op {op}", calls=4, VICTIM=sender, STALE=1)
    assert "the closing pass" in reason_it_is_wrong(done)
    assert faulty(f"{CASE} --op {op}", calls=4).status == 0


def test_a_write_outside_the_pattern_is_wrong():
    done = faulty("--pattern 0,4 --count 3 --op scatter --method datatype", VICTIM=0, STRAY=2)
    assert "position 1, which nothing should write" in reason_it_is_wrong(done)


def test_damage_to_rows_that_a_gather_later_overwrites_is_wrong():
    done = faulty("--pattern UNIFORM:16:1 --delta 1 --count 200000 --op gather", VICTIM=1, FLIP=0)
    assert "the checked pass" in reason_it_is_wrong(done)


@pytest.mark.parametrize("error", [1, -2_000_000_000, 2_000_000_000])
def test_a_damaged_index_is_wrong_and_no_crash(error):
    done = faulty(f"{CASE} --op scatter", VICTIM=0, INDEX=2, INDEX_ERROR=error)
    assert "(rank 1)" in reason_it_is_wrong(done)


@pytest.mark.parametrize("op", ["gather", "scatter"])
def test_damage_to_a_shared_window_is_wrong(op):
    reason_it_is_wrong(faulty(f"{CASE} --op {op} --method shared", VICTIM=1, SHARED=0))


def test_bad_memory_in_a_local_case_names_its_rank():
    fault = {"VICTIM": 1, "MEMORY": 6} | UNHOOKED
    done = faulty("--pattern dense --size 1MiB --op copy", target="local", **fault)
    assert "(rank 1)" in reason_it_is_wrong(done)
    assert done.results[0]["status"] == "verified"


def test_cases_after_a_wrong_one_still_run():
    done = faulty("--pattern dense --size 8,16 --op scatter", VICTIM=0, FLIP=0)
    assert [result["status"] for result in done.results] == ["wrong", "verified"]


@pytest.mark.parametrize(("method", "call"), [("packed", "MPI_Isend"), ("datatype", "MPI_Put")])
def test_a_failed_call_ends_the_run_and_keeps_what_had_finished(method, call):
    done = faulty(f"--pattern dense --size 8,16 --op scatter --method {method}", VICTIM=0, FAIL=7)
    assert done.status != 0
    assert f"{call} failed" in done.stderr
    assert [result["case"]["size"] for result in done.results] == [8]


def test_a_frozen_owner_is_named():
    done = faulty(f"{CASE} --op gather --timeout 3", VICTIM=1, FREEZE=2)
    assert done.status != 0
    assert "in MPI_Wait, waiting for rank 1 on " in done.stderr
    assert "op=gather" in done.stderr


def test_an_owner_outwaits_a_healthy_call_that_is_longer_than_the_timeout():
    flags = "--pattern 0 --delta 0 --count 30 --op scatter --method datatype --target remote"
    flags += " --timeout 2 --samples 1 --max-iterations 1"
    late = {"VICTIM": 0, "LATE_MS": 100}
    done = run_json("pgas_gather", *flags.split(), ranks=2, shims=["pgas_gather_faults"], env=late)
    assert done.status == 0
