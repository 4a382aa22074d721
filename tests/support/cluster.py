"""A real Slurm of several nodes on this machine. The head of `with-cluster` describes it."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.launch import finish, mpich_major_version, preload, program, start

RIG = Path(__file__).with_name("with-cluster")
PROGRAMS = ("munged", "slurmctld", "slurmd", "srun", "ip", "tc", "ss", "unshare", "nsenter", "cc")

# The rig lasts as long as this command, whose input closes even if pytest is killed.
HOLD = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"


class Cluster:
    def __init__(self, env):
        self.env = env  # the login node's whole environment
        self.nodes = int(env["CLUSTER_NODES"])
        self.started = []

    def start(self, command, cwd=None, env=None):
        """Starts a command on the login node; `env` is added to the environment.

        The process is the command's parent and passes no signal on: use os.killpg or scancel.
        """
        pid = self.env["CLUSTER_PID"]
        enter = ["nsenter", f"--target={pid}", "--net", "--mount", "--uts"]
        enter += [f"--pid=/proc/{pid}/ns/pid_for_children"]
        # nsenter's own --wd would leave the command in a folder of the host's mounts.
        enter += ["env", f"--chdir={Path(cwd or '.').absolute()}"]
        settings = self.env | {key: str(value) for key, value in (env or {}).items()}
        self.started.append(start([*enter, *command], env=settings))
        return self.started[-1]

    def run(self, command, cwd=None, env=None, timeout=300):
        """run(["sbatch", "--wait", script], cwd=tmp_path)"""
        return finish(self.start(command, cwd, env), timeout)

    def control(self, *words):
        """control("throttle", "leaf1", "20mbit")"""
        done = self.run(["cluster", *words])
        assert done.status == 0, done.stderr

    def srun(self, name, *arguments, nodes=None, ranks_per_node=1, shims=(), env=None, options=()):
        """Runs a built program, by default on every node. `options` are srun's."""
        nodes = nodes or self.nodes
        launcher = ["srun", f"--nodes={nodes}", f"--ntasks={nodes * ranks_per_node}"]
        launcher += [f"--ntasks-per-node={ranks_per_node}", *options]
        settings = dict(env or {})
        if shims:
            libraries = [preload(*shims), self.env.get("LD_PRELOAD")]
            settings["LD_PRELOAD"] = ":".join(filter(None, libraries))
        assignments = [f"{key}={value}" for key, value in settings.items()]
        return self.run([*launcher, "env", *assignments, program(name), *arguments])


def skip_where_it_cannot_run():
    if os.geteuid() != 0:
        pytest.skip("starting Slurm needs root")
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        pytest.skip(f"the cluster needs {', '.join(missing)}; see scripts/setup --tests")
    if mpich_major_version() != 4:
        pytest.skip("only MPICH 4 is known to start reliably with this Slurm's PMI-2")
    needs = """
        mount -t sysfs sys /sys
        ip link add name switch type bridge
        ip link add name port type veth
        tc qdisc add dev port root tbf rate 1mbit burst 32kb latency 1ms
    """
    private = ["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--mount-proc"]
    probe = subprocess.run(
        [*private, "sh", "-ec", needs], capture_output=True, text=True, check=False
    )
    if probe.returncode != 0:
        pytest.skip(f"cannot make namespaces and links here: {probe.stderr.strip()}")


@contextlib.contextmanager
def cluster(nodes=6, leaves=2, cabling="blocks", rate="100mbit", conf="", gpu_nodes=0):
    """Nodes n1 and up, under leaf1 and up. `conf` is appended to slurm.conf."""
    skip_where_it_cannot_run()
    shape = ["--nodes", nodes, "--leaves", min(leaves, nodes), "--cabling", cabling, "--rate", rate]
    shape += ["--gpu-nodes", gpu_nodes]
    rig = start(
        [RIG, *shape, sys.executable, "-c", HOLD],
        stdin=subprocess.PIPE,
        env=os.environ | {"CLUSTER_CONF": conf},
    )
    started = []
    try:
        if ready := rig.stdout.readline():
            running = Cluster(json.loads(ready))
            started = running.started
            yield running
    finally:
        # This closes its input, and the kernel then ends every process of the namespaces.
        stopped = finish(rig, 60)
        for process in started:
            with process:  # Closes its pipes, and waits.
                pass
    if not ready:
        pytest.fail(f"the cluster did not start: {stopped.stderr}")


@pytest.fixture(scope="session")
def slurm():
    """One node, n1, which binds each task to its CPUs."""
    with cluster(nodes=1, conf="TaskPlugin=task/affinity\nSelectTypeParameters=CR_CPU") as running:
        yield running
