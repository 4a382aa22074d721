"""mpi_pingpong against the OSU Micro-Benchmarks: the same MPI, binding and number of samples.

OSU prints total time over total work, so our figure is the mean too.
"""

from comparisons.harness import Comparison, Setup, figure_of, output_of

MIB = 1 << 20
OSU_PROGRAM = {"pingpong": "osu_latency", "stream": "osu_bw", "duplex": "osu_bibw"}
# Launches differ far more than the samples in one, so there are many short ones.
SAMPLES = {
    ("pingpong", 8): 20_000,
    ("pingpong", MIB): 300,
    ("stream", 8): 1000,
    ("stream", MIB): 10,
    ("duplex", 8): 1000,
    ("duplex", MIB): 10,
}


def compare(
    setup: Setup,
    test: str,
    size: int,
    pages: str = "normal",
    target: float = 0.95,
) -> Comparison:
    """Bandwidth at 1 MiB; at 8 bytes, the time per message."""
    samples = SAMPLES[test, size]
    small = size < MIB

    def figure(bytes_per_second: float) -> float:
        return 1e6 * size / bytes_per_second if small else bytes_per_second / 1e6

    def ours() -> float:
        flags = ["--test", test, "--size", str(size), "--pages", pages, "--samples", str(samples)]
        command = [*setup.mpi(), str(setup.program("mpi_pingpong")), *flags]
        return figure(figure_of(command, "bandwidth", "mean"))

    def osu() -> float:
        flags = ["-m", f"{size}:{size}", "-i", str(samples)]
        output = output_of([*setup.mpi(), setup.peer("osu", OSU_PROGRAM[test]), *flags])
        printed = float(output.split()[-1])  # microseconds, or MB/s
        return figure(size / (printed * 1e-6) if test == "pingpong" else printed * 1e6)

    case = f"{test} at {'8 B' if small else '1 MiB'}, {pages} pages"
    name = f"{case}, against {OSU_PROGRAM[test]}"
    unit = "us per message" if small else "MB/s"
    launches = 61 if small else 25
    return Comparison(
        name,
        ours,
        osu,
        unit,
        target,
        lower_is_better=small,
        launches=launches,
        ours_name=case,
    )


def comparisons(setup: Setup) -> list[Comparison]:
    return [
        compare(setup, "pingpong", 8),
        *(compare(setup, test, 8, target=0.97) for test in ("stream", "duplex")),
        *(compare(setup, test, MIB) for test in OSU_PROGRAM),
        compare(setup, "pingpong", MIB, "huge", target=1.6),
    ]
