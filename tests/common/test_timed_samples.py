"""While a pair is timed, nothing is sent, allocated or printed but the work being timed.

A shim records each rank's timeline. A timed interval is found there as the two readings of the
clock that differ by exactly the time that the result reports. Rank 0's pair is slow, so the other
pair finishes long before it, and signs of life would fall due; the fifth rank sits out.
"""

from collections import Counter, namedtuple

import pytest

from support.launch import run_json

Event = namedtuple("Event", "time kind peer bytes")
RANKS = 5


def traced(folder, app, flags, delay_us):
    env = {"TIMELINE": folder, "DELAY_US": delay_us}
    flags += " --size 64 --timeout 8"
    done = run_json(app, *flags.split(), ranks=RANKS, shims=["timeline"], env=env)
    assert done.status == 0
    assert len(done.results) == 2
    lines = [(folder / str(rank)).read_text().splitlines() for rank in range(RANKS)]
    rows = [[line.split() for line in own] for own in lines]
    return done.results, [[Event(int(t), k, int(p), int(b)) for t, k, p, b in own] for own in rows]


def between(events, start, end):
    return [event for event in events if start < event.time < end and event.kind != "clock"]


def timed_interval(events, seconds):
    readings = [event.time for event in events if event.kind == "clock"]
    known, length = set(readings), round(seconds * 1e9)
    found = [(start, start + length) for start in readings if start + length in known]
    # Two other readings may be as far apart by chance, but hardly with a barrier before them.
    after_barrier = [interval for interval in found if follows_a_barrier(events, interval[0])]
    assert len(after_barrier) == 1, f"{len(found)} intervals, of which these follow a barrier"
    return after_barrier[0]


def follows_a_barrier(events, time):
    calls = [event.kind for event in between(events, 0, time) if event.kind != "allocation"]
    return calls[-1:] == ["barrier"]


def assert_only_the_work(timelines, result, seconds, first_sends, second_sends):
    first, second = result["subject"]["rank"], result["subject"]["peer_rank"]
    start, end = timed_interval(timelines[first], seconds)
    for rank, peer, sizes in [(first, second, first_sends), (second, first, second_sends)]:
        seen = Counter(event[1:] for event in between(timelines[rank], start, end))
        assert seen == Counter(("message", peer, size) for size in sizes)
    for rank in set(range(RANKS)) - {first, second}:
        others = between(timelines[rank], start, end)
        assert not [e for e in others if e.peer in (first, second)]
        assert not [e for e in others if e.kind in ("collective", "print")]
        # It may say once that it has finished.
        assert sum(event.kind == "barrier" for event in others) <= 1


@pytest.mark.parametrize(
    ("test", "first_sends", "second_sends"),
    [
        ("pingpong", [64], [64]),
        ("stream", [64] * 2, [1]),
        ("duplex", [0, 64, 64], [64, 64, 0]),
        ("duplex", [64] * 16, [64] * 16),
    ],
)
def test_pingpong_times_only_its_messages(tmp_path, test, first_sends, second_sends):
    samples = 20
    flags = f"--test {test} --pages normal --samples {samples}"
    flags += "" if test == "pingpong" else f" --window {first_sends.count(64)}"
    results, timelines = traced(tmp_path, "mpi_pingpong", flags, 120_000 // first_sends.count(64))
    for result in results:
        sample_bytes = 64 * (first_sends + second_sends).count(64)
        seconds = samples * sample_bytes / result["metrics"]["bandwidth"]["mean"]
        sends = (first_sends * samples, second_sends * samples)
        assert_only_the_work(timelines, result, seconds, *sends)


@pytest.mark.parametrize(
    ("method", "op", "origin_sends", "owner_sends"),
    [
        ("packed", "gather", [32], [64]),
        ("packed", "scatter", [32, 64], [0]),
        ("datatype", "gather", [64], []),
        ("element", "scatter", [8] * 8, []),
    ],
)
def test_gather_times_only_its_transfers(tmp_path, method, op, origin_sends, owner_sends):
    calls = 8
    flags = f"--target remote --method {method} --op {op} --pattern dense --samples 2"
    flags += f" --max-iterations {calls}"
    results, timelines = traced(tmp_path, "pgas_gather", flags, 160_000 // len(origin_sends))
    for result in results:
        for sample in ("best", "worst"):
            seconds = calls * 64 / result["metrics"]["bandwidth"][sample]
            sends = (origin_sends * calls, owner_sends * calls)
            assert_only_the_work(timelines, result, seconds, *sends)


def test_mpi_is_told_that_threads_run(tmp_path):
    _, timelines = traced(tmp_path, "mpi_pingpong", "--pages normal --samples 5", 0)
    assert {events[0].kind for events in timelines} == {"threads-declared"}
