"""Measures one of our figures against a peer's: interleaved launches, and the ratio of medians."""

import json
import os
import statistics
import subprocess
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | int | Path]
# One launch's figure, or a figure for each of several named cases.
Figures = float | Mapping[str, float]


class Unavailable(Exception):
    """A comparison cannot be made here, such as for want of its peer."""


@dataclass(frozen=True)
class Setup:
    build: Path
    mpiexec: str
    scratch: Path  # an empty folder on the file system under test
    osu: Path | None  # these three: any folder above the peer's executables, or the executable
    ior: Path | None
    spatter: Path | None

    def program(self, name: str) -> Path:
        """One of ours: a miniapp, signoff, or a bare loop that is built with the tests."""
        for folder in ("bin", "tests/bin"):
            if (self.build / folder / name).exists():
                return self.build / folder / name
        raise Unavailable(f"{name} is not built in {self.build}")

    def peer(self, flag: str, name: str) -> Path:
        """peer("osu", "osu_latency")"""
        path: Path | None = getattr(self, flag)
        if path is None:
            raise Unavailable(f"needs --{flag} PATH")
        for candidate in [path, *sorted(path.rglob(name))]:
            if candidate.is_file() and os.access(candidate, os.X_OK):
                return candidate
        raise Unavailable(f"there is no {name} under {path}")

    def mpi(self, ranks: int = 2) -> list[str]:
        """The launcher, with the same binding for us and for the peer."""
        return [self.mpiexec, "-n", str(ranks), "--bind-to", "core"]


@dataclass(frozen=True)
class Comparison:
    """The ratio is ours over the peer's, or its inverse if lower is better: above 1, we win.

    With named cases, `target` is for their geometric mean, and `floor` for the lowest.
    """

    name: str
    ours: Callable[[], Figures]
    peer: Callable[[], Figures]
    unit: str
    target: float
    lower_is_better: bool = False
    launches: int = 5
    floor: float = 0


def output_of(command: Command, env: Mapping[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=1800,
            check=False,
        )
    except FileNotFoundError as error:
        raise Unavailable(f"{words[0]} is not installed") from error
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(words)} exited with {done.returncode}: {done.stderr}")
    return done.stdout


def results_of(command: Command, env: Mapping[str, str] | None = None) -> list[dict[str, Any]]:
    """The result records of a miniapp's run. The command must not give --format."""
    lines = output_of([*command, "--format", "json"], env).splitlines()
    records = [json.loads(line) for line in lines if line.startswith("{")]
    return [record for record in records if record["record"] == "result"]


def figure_of(
    command: Command, metric: str, stat: str = "median", env: Mapping[str, str] | None = None
) -> float:
    """From a run of exactly one result."""
    (result,) = results_of(command, env)
    return float(result["metrics"][metric][stat])


def measure(comparison: Comparison, launches: int) -> bool:
    """Prints the figures, and returns whether the target was met."""
    ours: dict[str, list[float]] = {}
    peer: dict[str, list[float]] = {}
    sides = [(comparison.ours, ours), (comparison.peer, peer)]
    for _ in range(launches):
        for launch, kept in sides:
            figures = launch()
            for case, figure in (
                figures if isinstance(figures, Mapping) else {"": figures}
            ).items():
                kept.setdefault(case, []).append(figure)
        sides.reverse()  # Neither side always runs first.

    def spread(values: list[float]) -> str:
        return f"{statistics.median(values):.4g} ({min(values):.4g} to {max(values):.4g})"

    ratios = []
    for case, values in ours.items():
        ratio = statistics.median(values) / statistics.median(peer[case])
        ratios.append(1 / ratio if comparison.lower_is_better else ratio)
        print(
            f"  {case + ': ' if case else ''}ours {spread(values)}, "
            f"peer {spread(peer[case])} {comparison.unit}: {ratios[-1]:.2f}"
        )
    overall = statistics.geometric_mean(ratios)
    met = overall >= comparison.target and min(ratios) >= comparison.floor
    lowest = f", lowest {min(ratios):.2f} against {comparison.floor}" if comparison.floor else ""
    print(
        f"  {'met' if met else 'MISSED'}: {overall:.2f} against {comparison.target}{lowest}, "
        f"medians of {launches} launches",
        flush=True,
    )
    return met
