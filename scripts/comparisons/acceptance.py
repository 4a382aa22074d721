"""signoff on a million results, against its budgets of time and memory."""

import json
import os
import random
import subprocess
import time
from pathlib import Path

from comparisons.harness import Comparison, Setup, output_of

NODES, LAUNCHES, SIZES = 4096, 5, 50
BUDGET = {"seconds": 12, "GiB": 0.25}
CONTRACT = f"""id,miniapp,where,metric,stat,op,limit,unit,launches,subjects
MAP-1,kokkos_umap,table=flat keys=near capacity=1Ki:{SIZES}Ki:1Ki,rate,median,>=,90,%,{LAUNCHES},
MAP-2,kokkos_umap,table=flat keys=near capacity=1Ki:{SIZES}Ki:1Ki,time_per_op,worst,<=,1,s,,
"""


def campaign(setup: Setup, nodes: int) -> Path:
    """A real run's records, repeated with noise in a file for each node and launch."""
    folder = setup.scratch / f"campaign-{nodes}"
    if folder.exists():  # Every launch, of either build, reads the same files.
        return folder
    flags = ["--table=flat", "--keys=near", f"--capacity=1Ki:{SIZES}Ki:1Ki", "--format=json"]
    lines = output_of([setup.program("kokkos_umap"), *flags]).splitlines()
    noise = random.Random(1)
    variants = []
    for _ in range(17):
        records = [json.loads(line) | {"run": "RUN"} for line in lines]
        records[0]["hosts"] = ["HOST"]
        for record in records[1:-1]:
            record["subject"]["host"] = "HOST"
            for metric in record["metrics"].values():
                metric["median"] *= noise.uniform(0.98, 1.02)
        variants.append("".join(json.dumps(r, separators=(",", ":")) + "\n" for r in records))
    folder.mkdir()
    (folder / "contract.csv").write_text(CONTRACT)
    for node in range(nodes):
        for launch in range(LAUNCHES):
            name = f"{node}-{launch}"
            text = noise.choice(variants).replace('"RUN"', f'"{name}"')
            (folder / f"{name}.jsonl").write_text(text.replace('"HOST"', f'"n{node:04}"'))
    return folder


def cost(setup: Setup, nodes: int) -> dict[str, float]:
    """Of reading, judging, and writing the page with its plots."""
    folder = campaign(setup, nodes)
    flags = ["--limits=contract.csv", f"--hosts=n[0000-{nodes - 1:04}]", "--html=report.html"]
    started = time.monotonic()
    with subprocess.Popen(
        [setup.program("signoff"), *flags, "."], cwd=folder, stdout=subprocess.DEVNULL
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"signoff did not pass the campaign in {folder}")
    return {"seconds": time.monotonic() - started, "GiB": usage.ru_maxrss / 2**20}


def comparisons(setup: Setup) -> list[Comparison]:
    budget = Comparison(
        name="a million results, against the budget",
        ours=lambda: cost(setup, NODES),
        peer=lambda: dict(BUDGET),
        unit="",
        target=1,
        floor=1,
        lower_is_better=True,
        ours_name="a million results",
    )
    return [budget]
