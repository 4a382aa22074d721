"""A message that is damaged or lost yields WRONG, and no figure."""

import re
from pathlib import Path

import pytest

from support.launch import run_json

APP = "mpi_pingpong"
FAULTS = ["mpi_pingpong_faults"]
WINDOW = {"pingpong": 1, "stream": 4, "duplex": 4}
CHECKED_SAMPLES = 8


def launch(test, size, env, **where):
    window = () if test == "pingpong" else ("--window", WINDOW[test])
    flags = ("--test", test, "--size", size, "--pages", "normal", "--samples", 10, *window)
    return run_json(APP, *flags, shims=FAULTS, env=env, **where)


def payloads(test, size, **where):
    """How many a receiving rank gets in a healthy run."""
    done = launch(test, size, {"COUNT": 1}, **where)
    assert done.status == 0
    return max(map(int, re.findall(r"received (\d+)", done.stderr)))


def reason(done):
    assert done.status == 2
    assert done.records("end")[0]["result"] == "WRONG"
    [wrong] = [r for r in done.results if r["status"] == "wrong"]
    assert not wrong.get("metrics")
    return wrong["reason"]


@pytest.mark.parametrize(
    ("test", "victim"), [("pingpong", 0), ("pingpong", 1), ("stream", 1), ("duplex", 0)]
)
def test_a_flipped_bit_is_found_in_the_last_timed_sample_and_in_the_checked_pass(test, victim):
    total = payloads(test, 50_001, ranks=2)
    last_timed = total - CHECKED_SAMPLES * WINDOW[test] - 1
    for number, phase in [(last_timed, "last timed sample"), (total - 2, "checked pass")]:
        fault = {"VICTIM": victim, "FLIP": number, "OFFSET": 50_000}
        text = reason(launch(test, 50_001, fault, ranks=2))
        assert f"(rank {victim}) arrived corrupt in the {phase}: first bad offset 50000," in text


@pytest.mark.parametrize("before_the_end", [CHECKED_SAMPLES + 1, 1])
def test_a_one_byte_message_that_never_lands_is_found(before_the_end):
    fault = {"VICTIM": 1, "LOSE": payloads("pingpong", 1, ranks=2) - before_the_end}
    assert "first bad offset 0," in reason(launch("pingpong", 1, fault, ranks=2))


def test_corruption_names_both_hosts_and_leaves_the_round_without_an_aggregate():
    fault = {"VICTIM": 3, "FLIP": payloads("pingpong", 999, nodes=4) - 1, "OFFSET": 77}
    done = launch("pingpong", 999, fault, nodes=4)
    assert re.search(r"999 bytes from n1 .* to n3 .* offset 77,", reason(done))
    [sound] = [r for r in done.results if r["status"] == "verified"]
    assert sorted(sound["metrics"]) == ["bandwidth", "latency"]


def test_a_message_beyond_2_gib_arrives_whole_up_to_its_flipped_last_byte():
    available = re.search(r"MemAvailable: +(\d+) kB", Path("/proc/meminfo").read_text())
    if int(available[1]) < 12 * 2**20:
        pytest.skip("needs 12 GiB of free memory")
    size = 2**31 + 5
    flags = ("--test", "stream", "--window", 1, "--size", size, "--pages", "huge", "--samples", 1)
    # Two warm-ups and a timed sample come first, then the two messages of the checked pass.
    fault = {"VICTIM": 1, "FLIP": 4, "OFFSET": size - 1}
    done = run_json(APP, *flags, ranks=2, shims=FAULTS, env=fault)
    if "of memory is available" in done.stderr:
        pytest.skip("this cgroup has too little memory")
    assert f"checked pass: first bad offset {size - 1}," in reason(done)
