"""The remote methods against each other and OSU, and the local loops against serial Spatter."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from comparisons.harness import (
    Command,
    Comparison,
    Setup,
    Unavailable,
    figure_of,
    output_of,
    results_of,
)

MIB = 1 << 20
SUITES = {
    "ustride": "basic-tests/cpu-ustride.json",
    "amg": "app-traces/amg.json",
    "lulesh": "app-traces/lulesh.json",
}
# Both sides run an eighth of the uniform strides' count: 250 MB, which is still far past a cache.
STRIDE_DIVISOR = 8
# Spatter reports the best of its runs, so that is what we compare.
RUNS = 5


def spatter_traces(setup: Setup) -> tuple[Path, list[str]]:
    """One file with every entry, and the entries' names."""
    if setup.spatter is None:
        raise Unavailable("needs --spatter PATH")
    folders = [folder / "standard-suite" for folder in (setup.spatter, *setup.spatter.parents)]
    suite = next((folder for folder in folders if folder.is_dir()), None)
    if suite is None:
        raise Unavailable(f"{setup.spatter} is not in a checkout of Spatter, which has the traces")
    entries, names = [], []
    for name, file in SUITES.items():
        for number, entry in enumerate(json.loads((suite / file).read_text()), 1):
            if name == "ustride":
                entry["count"] //= STRIDE_DIVISOR
            entries.append(entry | {"nruns": RUNS})
            names.append(f"{name} {number}, {entry['kernel'].lower()}")
    path = setup.scratch / "traces.json"
    path.write_text(json.dumps(entries))
    return path, names


def comparisons(setup: Setup) -> Iterator[Comparison]:
    def remote_gather(flags: str) -> float:
        command: Command = [setup.program("pgas_gather"), "--op", "gather", "--target", "remote"]
        stat = "mean" if "dense" in flags else "median"  # OSU reports total bytes over total time.
        return figure_of([*setup.mpi(), *command, *flags.split()], "bandwidth", stat) / 1e6

    def random_gather(method: str, samples: int) -> float:
        case = "--pattern random --density 0.25 --size 8MiB --plan reused"
        return remote_gather(f"{case} --method {method} --samples {samples}")

    def osu_get_bw() -> float:
        program = setup.peer("osu", "osu_get_bw")
        return float(output_of([*setup.mpi(), program, "-m", f"{MIB}:{MIB}"]).split()[-1])

    def our_traces() -> dict[str, float]:
        path, names = spatter_traces(setup)
        command: Command = [setup.program("pgas_gather"), "--target", "local", "--patterns", path]
        results = results_of([*setup.mpi(1), *command, "--samples", RUNS, "--max-iterations", 1])
        rates = [result["metrics"]["bandwidth"]["best"] / 1e6 for result in results]
        return dict(zip(names, rates, strict=True))

    def spatters_traces() -> dict[str, float]:
        path, names = spatter_traces(setup)
        command: Command = [setup.peer("spatter", "spatter"), "-b", "serial", "-f", path]
        rows = [line.split() for line in output_of([*setup.mpi(1), *command]).splitlines()]
        rates = [float(row[-1]) for row in rows if row and row[0].isdigit()]
        return dict(zip(names, rates, strict=True))

    rate = partial(Comparison, unit="MB/s")
    for rival, samples, target in (("datatype", 5, 8), ("element", 2, 50)):
        yield rate(
            f"packed against {rival}, random gather of 2^20 doubles",
            partial(random_gather, "packed", 20),
            partial(random_gather, rival, samples),
            target=target,
            ours_name="packed, random gather of 2^20 doubles",
            peer_name=f"{rival}, random gather of 2^20 doubles",
        )
    dense = "--pattern dense --size 1MiB --method datatype --max-mb 64MiB --samples 20"
    yield rate(
        "dense datatype gather against osu_get_bw, 1 MiB",
        partial(remote_gather, dense),
        osu_get_bw,
        target=1,
        launches=9,
        ours_name="dense datatype gather, 1 MiB",
    )
    yield rate(
        "local loops against serial Spatter",
        our_traces,
        spatters_traces,
        target=1.3,
        floor=0.95,
        ours_name="local loops on Spatter's traces",
    )
