import json
import signal

import pytest

from ocl_uncoalesced.runs import NAME, SHIMS, contract, flags, measure, statuses
from support.launch import command_line, finish, start

# The input is never negative, so the coalesced kernel spins for ever.
ENDLESS = {
    "REPLACE": "sum += input[read * ITEMS + item];",
    "WITH": "while (*(volatile global float*)input >= 0) {}",
}


def assert_wrong(done):
    assert (done.status, done.records("end")[0]["result"]) == (2, "WRONG")
    assert set(statuses(done)) == {"wrong"}
    assert not any(result.get("metrics") for result in done.results)


@pytest.mark.parametrize("position", [0, 16383])
def test_one_corrupt_float_is_wrong_in_every_kernel(position):
    kernels = "uncoalesced,coalesced,tuned,strided,random"
    done = measure({"CORRUPT_FLOAT": position}, kernel=kernels, stride=8)
    assert_wrong(done)
    assert len(done.results) == 5


def test_the_work_item_that_read_the_corrupt_float_is_named():
    (result,) = measure({"CORRUPT_FLOAT": 32 * 100 + 5}).results
    assert result["reason"].startswith("work-item 100 ")


def test_a_wrong_answer_meets_no_clause(tmp_path):
    done = measure({"CORRUPT_FLOAT": 0}, limits=contract(tmp_path, "", 1))
    assert_wrong(done)
    assert done.records("verdict")[0]["verdict"] != "PASS"


def test_a_kernel_that_reads_less_is_wrong():
    assert_wrong(measure({"REPLACE": "read < READS", "WITH": "read < READS - 1"}))


def test_a_kernel_that_reads_the_right_floats_in_another_order_is_wrong():
    assert_wrong(measure({"REPLACE": "item * READS + read", "WITH": "read * ITEMS + item"}))


def test_a_timed_launch_that_does_nothing_is_wrong():
    # Two launches come first; then each sample of one read has an untimed launch and a timed one.
    done = measure({"DROP_LAUNCH": 2 + 2 * 3}, reads=1, samples=4)
    assert_wrong(done)
    assert "gave nan" in done.results[0]["reason"]


def test_the_input_of_an_earlier_sample_is_wrong():
    assert_wrong(measure({"DROP_FILL": 4}))


def test_sums_that_never_reach_the_host_are_wrong():
    assert_wrong(measure({"DROP_READ_BACK": 2}))


@pytest.mark.parametrize("nanoseconds", [1, 10**12])
def test_an_event_timer_far_from_the_wall_clock_is_labelled(nanoseconds):
    (result,) = measure({"EVENT_NANOSECONDS": nanoseconds}).results
    assert "timers-disagree" in result["labels"]


def test_a_time_of_zero_is_an_error():
    done = measure({"EVENT_NANOSECONDS": 0})
    assert (done.status, statuses(done)) == (1, ["skipped"])
    assert "no time at all" in done.stderr


def test_a_kernel_that_never_ends_times_out_and_keeps_what_had_finished(tmp_path):
    # Compiled beforehand, in a run that ends, so that a slow compiler is not what times out.
    measure(ENDLESS | {"CORRUPT_FLOAT": 0, "CORRUPT_WITH": -1}, kernel="uncoalesced,coalesced")
    done = measure(ENDLESS, kernel="uncoalesced,coalesced", timeout=5, out=tmp_path / "out")
    assert done.status == 1
    for part in ("(--timeout) in clFinish", "kernel=coalesced", "device_id=cpu#0"):
        assert part in done.stderr
    (kept,) = (tmp_path / "out").iterdir()
    _, result, end = map(json.loads, kept.read_text().splitlines())
    assert (result["status"], end["result"]) == ("verified", "INCOMPLETE")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_run_although_the_devices_compiler_takes_signals_too(number, tmp_path):
    arguments = flags(kernel="uncoalesced,coalesced")
    env = ENDLESS | {"POCL_CACHE_DIR": tmp_path}
    launch = command_line(NAME, *arguments, shims=SHIMS, env=env)
    process = start([launch[0], "--default-signal=INT", *launch[1:]])
    assert [json.loads(process.stdout.readline())["record"] for _ in range(2)] == ["run", "result"]
    process.send_signal(number)
    done = finish(process)
    assert done.status == 1
    assert f"stopped by {number.name}" in done.stderr
