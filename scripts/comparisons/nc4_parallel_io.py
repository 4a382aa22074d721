"""Tuned netCDF-4 against IOR's raw POSIX I/O, and against the source's layout."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from comparisons.harness import Command, Comparison, Setup, figure_of, output_of

# Ten variables on the production grid, at one time step: 561 MB.
GRID = "1x72x361x540"
BYTES_PER_RANK = 10 * 72 * 361 * 540 * 4 // 2
TRANSFER_BYTES = BYTES_PER_RANK // 80  # 3.5 MB, about what one of our calls moves


def ours(setup: Setup, metric: str, layout: str = "tuned") -> float:
    case = {"workload": "checkpoint", "grid": GRID, "layout": layout, "access": "independent"}
    case |= {"chunks": "contiguous", "cache": "32", "dir": str(setup.scratch)}
    flags = [f"--{name}={value}" for name, value in case.items()]
    return figure_of([*setup.mpi(), setup.program("nc4_parallel_io"), *flags], metric) / 1e6


def ior(setup: Setup, file: Path, segments: int, verb: str, *flags: str) -> float:
    """MB/s from open to close, on one shared file in which the ranks' blocks alternate."""
    sizes = ["-s", str(segments), "-b", str(BYTES_PER_RANK // segments), "-t", str(TRANSFER_BYTES)]
    command: Command = [*setup.mpi(), setup.peer("ior", "ior"), "-a", "POSIX", "-k", "-o", file]
    text = output_of([*command, *sizes, *flags])
    mebibytes = re.search(rf"^{verb} +([0-9.]+)", text, re.MULTILINE)
    if mebibytes is None:
        raise RuntimeError(f"IOR printed no {verb} figure: {text}")
    return float(mebibytes[1]) * 2**20 / 1e6


@contextmanager
def ior_file(setup: Setup) -> Iterator[Path]:
    file = setup.scratch / "ior.data"
    try:
        yield file
    finally:
        file.unlink(missing_ok=True)
        # The next launch must not pay for the removal.
        folder = os.open(setup.scratch, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def ior_write(setup: Setup) -> float:
    with ior_file(setup) as file:
        return ior(setup, file, 1, "write", "-w", "-e")


def ior_cold_read(setup: Setup, segments: int) -> float:
    with ior_file(setup) as file:
        ior(setup, file, segments, "write", "-w", "-e")
        with file.open("rb") as written:
            os.posix_fadvise(written.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        return ior(setup, file, segments, "read", "-r", "-C")


def comparisons(setup: Setup) -> list[Comparison]:
    write = partial(ours, setup, "write_bandwidth")
    read = partial(ours, setup, "read_bandwidth")
    noisy = partial(Comparison, unit="MB/s", launches=9)
    return [
        noisy(
            "durable write, against IOR",
            write,
            partial(ior_write, setup),
            target=1.15,
            ours_name="durable write",
        ),
        Comparison(
            "durable write, against the source's layout",
            write,
            partial(write, "source"),
            "MB/s",
            3,
            ours_name="durable write",
            peer_name="durable write, in the source's layout",
        ),
        # A rank of ours reads a block of each variable, and read-ahead starts afresh at each.
        noisy(
            "cold read, against IOR in ten segments",
            read,
            partial(ior_cold_read, setup, 10),
            target=0.95,
            ours_name="cold read",
        ),
        noisy(
            "cold read, against IOR in one segment",
            read,
            partial(ior_cold_read, setup, 1),
            target=0.95,
            ours_name="cold read",
        ),
    ]
