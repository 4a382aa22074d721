"""A real one-node Slurm on loopback, with its own munge key, ports and state."""

import contextlib
import os
import shutil
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from support.launch import finish, mpich_major_version, start


@dataclass
class Slurm:
    env: dict  # the whole environment, with SLURM_CONF

    def start(self, command, cwd=None, env=None):
        return start(command, cwd=cwd, env=self.env | (env or {}))

    def run(self, command, cwd=None, env=None, timeout=300):
        """run(["srun", "-n", 2, program("mpi_pingpong")]); `env` is added to the environment."""
        return finish(self.start(command, cwd, env), timeout)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def configuration(folder):
    controller_port, node_port = free_ports(2)
    return f"""\
ClusterName=loopback
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
MpiDefault=pmi2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs={max(2, os.cpu_count())}
PartitionName=all Nodes=localhost Default=YES State=UP
"""


@contextlib.contextmanager
def daemon(command, folder, env):
    with (folder / f"{command[0]}.log").open("w") as log:
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.terminate()
        try:
            process.wait(20)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def wait_until(condition, folder):
    deadline = time.monotonic() + 90
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail("\n".join(log.read_text()[-2000:] for log in folder.glob("*.log")))
        time.sleep(0.2)


@pytest.fixture(scope="session")
def slurm():
    if os.geteuid() != 0:
        pytest.skip("starting Slurm needs root")
    if not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "srun"])):
        pytest.skip("Slurm and munge are not installed")
    if mpich_major_version() != 4:
        pytest.skip("only MPICH 4 is known to start reliably on the loopback Slurm's PMI-2")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        folder.chmod(0o755)
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "slurm.conf").write_text(configuration(folder))
        # Inside a real job, its variables would steer these commands.
        env = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM", "SBATCH"))}
        env["SLURM_CONF"] = str(folder / "slurm.conf")

        def output(*command):
            return subprocess.run(command, env=env, capture_output=True, check=False).stdout.strip()

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files]
        stack.enter_context(daemon(munged, folder, env))
        wait_until((folder / "munge.socket").exists, folder)
        stack.enter_context(daemon(["slurmctld", "-D"], folder, env))
        stack.enter_context(daemon(["slurmd", "-D", "-N", "localhost"], folder, env))
        wait_until(lambda: output("sinfo", "-h", "-o", "%T") == b"idle", folder)
        yield Slurm(env)
        output("scancel", "--partition=all")
        wait_until(lambda: not output("squeue", "-h"), folder)
