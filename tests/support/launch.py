"""Runs the built programs as a user would, and reads what they print."""

import contextlib
import functools
import json
import os
import re
import resource
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SHAKEDOWN_BUILD", SOURCE / "build"))
CONFIGURATION = json.loads((BUILD / "tests/build.json").read_text())
MPIEXEC = CONFIGURATION["mpiexec"]
SANITIZED = "-fsanitize=" in CONFIGURATION["cxx_flags"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@functools.cache
def launcher_version():
    command = [MPIEXEC, "--version"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def mpich_major_version():
    found = re.search(r"HYDRA.*\n\s*Version:\s*(\d+)", launcher_version())
    return int(found[1]) if found else None


def is_intel_mpi():
    return "Intel(R) MPI" in launcher_version()


def is_open_mpi_5():
    return "(Open MPI) 5" in launcher_version()


def is_mpich():
    """Or Intel MPI, which is made from it."""
    return mpich_major_version() is not None or is_intel_mpi()


# UCX and Open MPI would take madvise from a shim.
UNHOOKED = {"UCX_MEM_EVENTS": "no", "OMPI_MCA_memory": "^patcher"}


def program(name):
    """The path of a miniapp, of signoff, or of a program that only the tests build."""
    for folder in ("bin", "tests/bin"):
        if (BUILD / folder / name).exists():
            return str(BUILD / folder / name)
    pytest.skip(f"{name} was not built")


def preload(*shims):
    """A value for LD_PRELOAD."""
    return ":".join(str(BUILD / f"tests/shims/lib{name}.so") for name in shims)


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str

    def records(self, kind):
        """From --format json. A launcher's own lines are passed over."""
        lines = [json.loads(line) for line in self.stdout.splitlines() if line.startswith("{")]
        return [record for record in lines if record["record"] == kind]

    @property
    def results(self):
        return self.records("result")

    @property
    def last_line(self):
        return self.stdout.splitlines()[-1]


def command_line(name, *arguments, ranks=None, nodes=None, shims=(), env=None):
    """Under mpiexec if `ranks` or `nodes` is given; `nodes` spreads them over pretend hosts."""
    launcher, shims = [], list(shims)
    if ranks or nodes:
        ranks = ranks or nodes
        launcher = [MPIEXEC, "-n", str(ranks)]
        if is_intel_mpi():
            launcher += ["-genv", "I_MPI_THREAD_YIELD", "2", "-genv", "I_MPI_SPIN_COUNT", "1"]
            launcher += ["-genv", "I_MPI_PIN", "off"]
        elif is_mpich():
            shims.append("yield_when_idle")
        else:
            launcher += ["--oversubscribe", "--allow-run-as-root"]
            launcher += ["--mca", "btl", "^tcp"]
            if is_open_mpi_5():
                launcher += ["--prtemca", "prte_allowed_exit_without_sync", "1"]
            else:
                launcher += ["--quiet", "--mca", "orte_allowed_exit_without_sync", "1"]
    if nodes:
        if not mpich_major_version():
            pytest.skip("pretend nodes need MPICH's launcher")
        assert ranks % nodes == 0
        hosts = ",".join(f"127.0.0.{node + 2}:{ranks // nodes}" for node in range(nodes))
        launcher += ["-launcher", "fork", "-hosts", hosts]
        shims.append("node_names")
    settings = dict(env or {})
    if shims:
        settings["LD_PRELOAD"] = preload(*shims)
    assignments = [f"{key}={value}" for key, value in settings.items()]
    return [*launcher, "env", *assignments, program(name), *map(str, arguments)]


def start(command, cwd=None, memory_cap=None, **options):
    """Starts a command in a session of its own. `memory_cap` is `ulimit -v`, in bytes."""

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background jobs ignore it.
        if memory_cap and not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (memory_cap, memory_cap))

    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        text=True,
        errors="replace",
        start_new_session=True,
        preexec_fn=prepare,  # noqa: PLW1509 (the tests start no threads)
        **(streams | options),
    )


def finish(process, timeout=300):
    """Waits for a started command. A hang fails the test."""
    try:
        stdout, stderr = process.communicate(timeout=timeout)
    except subprocess.TimeoutExpired:
        for number in (signal.SIGTERM, signal.SIGKILL):
            with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(5)
        pytest.fail(f"still running after {timeout} s: {process.args}")
    print(process.args, (stdout or "")[-4000:], (stderr or "")[-4000:], sep="\n")
    # Open MPI 5's launcher cannot be told to keep its own notices back.
    stderr = re.sub(r"(?s)-{74}\nprterun .*?\n-{74}\n", "", stderr or "")
    return Finished(process.returncode, stdout or "", stderr)


def process_of_rank(rank, word):
    """The id of that rank's process, in the job whose command has `word`, such as a test's folder."""
    names = ("PMI_RANK", "OMPI_COMM_WORLD_RANK")
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (folder / "cmdline").read_text().split("\0")
            if str(word) in command and command[0].startswith(str(BUILD)):
                environment = (folder / "environ").read_text().split("\0")
                if any(f"{name}={rank}" in environment for name in names):
                    return int(folder.name)
    pytest.fail(f"rank {rank} is not running")


def run(name, *arguments, cwd=None, memory_cap=None, timeout=300, **launch):
    """run("mpi_pingpong", "--size", 8, ranks=2, shims=["flip_bit"], env={"RANK": 1})"""
    command = command_line(name, *arguments, **launch)
    return finish(start(command, cwd=cwd, memory_cap=memory_cap), timeout)


def run_json(name, *arguments, **options):
    return run(name, *arguments, "--format", "json", **options)
