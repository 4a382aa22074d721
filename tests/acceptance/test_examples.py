"""The example contracts, through sbatch on a Slurm of several nodes."""

import csv
import re
import shlex

import pytest

from acceptance.campaigns import CONTRACTS
from acceptance.jobs import Jobs, wrapped
from ocl_uncoalesced.cards import H100
from support.cluster import cluster
from support.launch import BUILD, SOURCE, preload, run

ANY_FIGURE = {"<=": ("10", "s"), ">=": ("1", "B/s")}


def rows_of(name):
    lines = (CONTRACTS / name).read_text().splitlines()
    return list(csv.DictReader(line for line in lines if not line.startswith("#")))


def scaled_down(row):
    where = re.sub(r"size=\d+[MG]iB", "size=64KiB", row["where"])
    where = re.sub(r"grid=\S+ variables=\d+", "grid=1x8x64x64 variables=1", where)
    where = where.replace(" backend=[CH]*", "")  # Kokkos has no stand-in for a GPU.
    limit, unit = ANY_FIGURE[row["op"]]
    return row | {
        "where": where.replace("capacity=64Mi", "capacity=1Ki"),
        "limit": limit,
        "unit": "1/s" if row["metric"] == "rate" else unit,
        "launches": "",
        "subjects": 4 if row.get("subjects") else "",
        "ranks_per_node": row["ranks_per_node"] and min(int(row["ranks_per_node"]), 2),
        "forbid": row["forbid"].replace("cache-sized", ""),
    }


@pytest.mark.parametrize("name", ["health.csv", "cpu-cluster.csv", "gpu-cluster.csv"])
def test_each_row_says_what_it_is_for_and_where_its_limit_is_from(name):
    for row in rows_of(name):
        assert row["purpose"]
        assert row["origin of the limit"].startswith(("published: ", "placeholder"))


def test_the_commands_beside_other_benchmarks_are_valid(tmp_path):
    page = (SOURCE / "docs/examples.md").read_text()
    commands = re.findall(r"\| `((?:mpi_pingpong|pgas_gather|nc4_parallel_io) [^`]*)`", page)
    assert commands
    (tmp_path / "lulesh.json").write_text('[{"pattern": [0, 8], "count": 4}]')
    for command in commands:
        assert run(*shlex.split(command), "--dry-run", cwd=tmp_path).status == 0


@pytest.mark.parametrize("name", ["cpu-cluster.csv", "gpu-cluster.csv"])
def test_a_procurement_s_contract_passes_scaled_down(tmp_path, name):
    rows = list(map(scaled_down, rows_of(name)))
    two_gpus = {
        "mpi_pingpong": {
            "LD_PRELOAD": preload("gpu_aware_mpi"),
            "LD_LIBRARY_PATH": BUILD / "tests/shims/cuda",
            "TAKES": "cuda",
            "GPUS": 2,
        },
        "ocl_uncoalesced": H100
        | {
            "LD_PRELOAD": preload("ocl_uncoalesced_cards"),
            "CARDS": "0000:0b:00.0,0000:1b:00.0",
            "POCL_DEVICES": "pthread pthread",
        },
    }
    with cluster(nodes=4, rate="1gbit") as rig:
        jobs = Jobs(rig, tmp_path)
        with (tmp_path / "contract.csv").open("w") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        programs = wrapped(tmp_path / "bin", two_gpus if "gpu" in name else {})
        assert jobs.run(LAUNCHES=1, SHAKEDOWN_BIN=programs) == 0
    assert jobs.verdicts() == {row["id"]: "PASS" for row in rows}
    assert rows[0]["purpose"] in jobs.report
