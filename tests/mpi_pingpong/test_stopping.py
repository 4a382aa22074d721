"""A rank that freezes or dies ends the run, with its cause and with all that had finished."""

import json
import os
import signal
import time

import pytest

from support.launch import command_line, finish, process_of_rank, run, run_json, start

APP = "mpi_pingpong"
FAULTS = ["mpi_pingpong_faults"]
FLAGS = ("--size", "1:64KiB", "--pages", "normal", "--samples", 5, "--timeout", 4)


def records_in(folder):
    [path] = folder.iterdir()
    return [json.loads(line) for line in path.read_text().splitlines()]


def payloads_of_first_case(test, **where):
    flags = ("--test", test, "--size", 1, "--pages", "normal", "--samples", 5)
    done = run_json(APP, *flags, shims=FAULTS, env={"COUNT": 1}, **where)
    return max(int(text.split()[0]) for text in done.stderr.split("received ")[1:])


@pytest.mark.parametrize(("test", "call"), [("pingpong", "MPI_Recv"), ("duplex", "MPI_Waitall")])
def test_a_frozen_rank_is_named_with_the_case_and_the_call(test, call, tmp_path):
    fault = {"VICTIM": 3, "FREEZE": payloads_of_first_case(test, nodes=4)}
    flags = (*FLAGS, "--test", test, "--out", tmp_path)
    done = run(APP, *flags, nodes=4, shims=FAULTS, env=fault, timeout=60)
    assert done.status != 0
    assert f"in {call}, waiting for rank 3 on n3; the case was test={test} size=2B" in done.stderr
    assert [r["case"]["size"] for r in records_in(tmp_path) if r["record"] == "result"] == [1, 1]


def test_a_killed_rank_leaves_what_had_finished_and_no_pass(tmp_path):
    fault = {"VICTIM": 1, "DIE": payloads_of_first_case("pingpong", ranks=2)}
    done = run(APP, *FLAGS, "--out", tmp_path, ranks=2, shims=FAULTS, env=fault, timeout=60)
    assert done.status != 0
    records = records_in(tmp_path)
    assert [r["case"]["size"] for r in records if r["record"] == "result"] == [1]
    assert all(r["result"] == "INCOMPLETE" for r in records if r["record"] == "end")


@pytest.mark.parametrize("rank", [1, 2], ids=["timing", "sitting out"])
def test_a_signal_to_one_rank_in_a_long_round_closes_the_results(rank, tmp_path):
    flags = ("--size", 8, "--pages", "normal", "--samples", 10**6, "--out", tmp_path)
    slow = {"LATENCY_US": 1000}
    process = start(command_line(APP, *flags, ranks=3, shims=FAULTS, env=slow))
    assert process.stdout.readline().startswith(APP)
    time.sleep(3)  # past the warm-up, as a rule; the outcome is the same in it
    os.kill(process_of_rank(rank, tmp_path), signal.SIGTERM)
    assert finish(process, 60).status != 0
    end = records_in(tmp_path)[-1]
    assert end["result"] == "INCOMPLETE"
    assert end["error"].startswith(f"rank {rank} on {os.uname().nodename}: stopped by SIGTERM")


def test_a_long_healthy_round_does_not_time_out_the_ranks_that_wait():
    slow = {"SLOW_NODES": 0b1, "DELAY_US": 20_000}
    flags = ("--size", 8, "--pages", "normal", "--samples", 400, "--timeout", 3)
    assert run(APP, *flags, ranks=5, shims=FAULTS, env=slow).status == 0
