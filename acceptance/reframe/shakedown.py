# ReFrame has no type annotations, and wants lists as class attributes.
# mypy: ignore-errors
# ruff: noqa: RUF012
"""ReFrame checks that run each miniapp against a contract.

    reframe -c shakedown.py -S contract=contract.csv -S results=results -r

A check passes if its miniapp ends in PASS, or in VERIFIED where it leaves clauses to signoff.
"""

import json
import os
import shlex
import tempfile
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_after, run_before, sanity_function, variable


class Miniapp(rfm.RunOnlyRegressionTest):
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    tags = {"shakedown"}
    sourcesdir = None
    time_limit = "1h"
    exclusive_access = True

    contract = variable(str)
    #: The folder of the executables, if it is not in PATH.
    bin = variable(str, value="")
    #: Where the result files gather, for signoff. ReFrame's output folder would not do: it keeps
    #: nothing of a check that failed.
    results = variable(str, value="results")

    #: The GPUs to ask Slurm for on each node. By default, all that the partition declares.
    gpus_per_node = variable(int, value=-1)

    #: Whether each task is a run of its own.
    independent_tasks = False

    @run_after("init")
    def resolve_paths(self):
        self.contract = os.path.abspath(self.contract)
        self.results = os.path.abspath(self.results)
        folder = os.path.abspath(self.bin) if self.bin else ""
        self.executable = shlex.quote(os.path.join(folder, self.miniapp))

    @run_before("run")
    def name_contract_and_results(self):
        os.makedirs(self.results, exist_ok=True)
        self.out = Path(tempfile.mkdtemp(prefix=f"{self.miniapp}-", dir=self.results))
        self.out.chmod(Path(self.results).stat().st_mode)
        self.add_options("--limits", self.contract, "--out", str(self.out))

    @run_before("run")
    def ask_slurm(self):
        """Checks share the network and the file system, so Slurm runs them one after another."""
        if self.current_partition.scheduler.registered_name not in ("slurm", "squeue"):
            return
        self.job.options += ["--job-name=shakedown-reframe", "--dependency=singleton"]
        gpus = self.gpus_per_node
        if gpus < 0:
            gpus = sum(kind.num_devices for kind in self.current_partition.select_devices("gpu"))
        if gpus > 0:
            self.job.options += [f"--gres=gpu:{gpus}"]

    def add_options(self, *words):
        self.executable_opts = [*self.executable_opts, *map(shlex.quote, words)]

    def records(self, kind):
        # The last line of a run that was killed may be cut short.
        lines = (
            line
            for path in self.out.glob("*.jsonl")
            for line in path.read_bytes().split(b"\n")[:-1]
        )
        return [record for record in map(json.loads, lines) if record["record"] == kind]

    @sanity_function
    def every_run_ended_well(self):
        """The end records decide, since a launcher can return 0 for a job that was killed."""
        ends = self.records("end")
        runs = self.job.num_tasks if self.independent_tasks else 1
        causes = [end["error"] for end in ends if "error" in end] + [
            f"{verdict['id']} {verdict['verdict']}"
            for verdict in self.records("verdict")
            if verdict["verdict"] in ("FAIL", "NOT TESTED")
        ]
        outcomes = {end["result"] for end in ends} - {"PASS", "VERIFIED"}
        message = "; ".join([*sorted(outcomes), *dict.fromkeys(causes)])
        return sn.all(
            [
                sn.assert_false(outcomes, message.replace("{", "{{").replace("}", "}}")),
                sn.assert_eq(len(ends), runs, "{0} of {1} runs reached their end"),
            ]
        )

    @run_before("performance")
    def log_each_clause(self):
        """Of several tasks' figures, the one with the least margin."""
        measured = [verdict for verdict in self.records("verdict") if verdict["margin"] is not None]
        for verdict in sorted(measured, key=lambda verdict: -verdict["margin"]):
            figure = sn.make_performance_function(sn.defer(verdict["measured"]), verdict["unit"])
            self.perf_variables[verdict["id"].replace(":", "_")] = figure

    def is_performance_check(self):
        return True


@rfm.simple_test
class MpiPingpong(Miniapp):
    miniapp = "mpi_pingpong"
    num_tasks = 2


@rfm.simple_test
class PgasGather(Miniapp):
    miniapp = "pgas_gather"
    num_tasks = 2


@rfm.simple_test
class Nc4ParallelIo(Miniapp):
    miniapp = "nc4_parallel_io"
    num_tasks = 2

    #: A folder on the file system under test; the stage folder by default.
    io_dir = variable(str, value="")

    @run_after("init")
    def name_io_dir(self):
        if self.io_dir:
            self.add_options("--dir", os.path.abspath(self.io_dir))


@rfm.simple_test
class KokkosUmap(Miniapp):
    miniapp = "kokkos_umap"
    independent_tasks = True

    @run_after("init")
    def bind_threads(self):
        self.env_vars = {"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads", **self.env_vars}


@rfm.simple_test
class OclUncoalesced(Miniapp):
    miniapp = "ocl_uncoalesced"
    independent_tasks = True

    @run_after("init")
    def measure_every_device(self):
        """A task that is alone on its node owes all of its devices."""
        if 1 in (self.num_tasks, self.num_tasks_per_node):
            self.add_options("--device", "all")
