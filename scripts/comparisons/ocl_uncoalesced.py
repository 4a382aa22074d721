"""Reads on the first device of the first platform, all by the event timer."""

import re
from collections.abc import Iterator
from functools import cache

from comparisons.harness import Command, Comparison, Setup, Unavailable, figure_of, output_of

SOURCE_BYTES = 32_000_000
DEFAULT_BYTES = 512 << 20
# clpeak has no flag for its size. It takes these, or half the largest allocation if that is less.
CLPEAK_CPU_BYTES = 512 << 20
CLPEAK_GPU_BYTES = 2 << 30


def clpeak() -> float:
    text = output_of(["clpeak", "-p", 0, "-d", 0, "--global-bandwidth", "--use-event-timer"])
    figures = re.findall(r"^\s*float\d*\s*: ([\d.]+)", text, re.MULTILINE)
    if not figures:
        raise Unavailable(f"clpeak gave no figure: {text}")
    return max(map(float, figures))


def comparisons(setup: Setup) -> Iterator[Comparison]:
    def bare_loop(size: int, launches: int) -> tuple[float, str]:
        line = output_of([setup.program("ocl_bare_loop"), size, launches])
        figure, name = line.split(maxsplit=1)
        return float(figure) / 1e9, name.strip()

    @cache
    def device() -> tuple[str, str]:
        """Our number and type for the peers' device."""
        _, name = bare_loop(SOURCE_BYTES, 1)
        listing = output_of([setup.program("ocl_uncoalesced"), "--list"])
        found = re.search(rf"^(\d+): {re.escape(name)} \((\w+),", listing, re.MULTILINE)
        if not found:
            raise Unavailable(f"--list does not show {name}")
        return found[1], found[2]

    def ours(kernel: str, size: int, samples: int) -> float:
        """The mean, as both peers give."""
        flags = f"--device {device()[0]} --kernel {kernel} --size {size} --samples {samples}"
        command: Command = [setup.program("ocl_uncoalesced"), *flags.split()]
        return figure_of(command, "bandwidth", "mean") / 1e9

    yield Comparison(
        "tuned against clpeak's best global bandwidth",
        lambda: ours("tuned", CLPEAK_CPU_BYTES if device()[1] == "cpu" else CLPEAK_GPU_BYTES, 5),
        clpeak,
        unit="GB/s",
        target=1,
        ours_name="tuned",
    )
    launches = {SOURCE_BYTES: 80, DEFAULT_BYTES: 8}
    yield Comparison(
        "uncoalesced against the source's kernel in a bare loop",
        lambda: {f"{size} B": ours("uncoalesced", size, n // 4) for size, n in launches.items()},
        lambda: {f"{size} B": bare_loop(size, n)[0] for size, n in launches.items()},
        unit="GB/s",
        target=0.95,
        floor=0.95,
        launches=9,
        ours_name="uncoalesced",
    )
