"""Slow nodes and links on a pretend cluster, and on a real network between namespaces."""

import subprocess
from pathlib import Path

import pytest

from support.launch import (
    MPIEXEC,
    finish,
    is_mpich,
    mpich_major_version,
    needs_root,
    preload,
    program,
    run,
    run_json,
    start,
)

APP = "mpi_pingpong"
ALL_PAIRS = ("--pairing", "all", "--pages", "normal")


def mask(*ranks):
    return sum(1 << rank for rank in ranks)


def launch(*flags, runner=run_json, nodes=8, **faults):
    env = faults | {"LATENCY_US": 500, "DELAY_US": 10_000}
    flags = (*ALL_PAIRS, "--size", 8, "--samples", 5, *flags)
    return runner(APP, *flags, nodes=nodes, shims=["mpi_pingpong_faults"], env=env)


def suspects(done):
    assert done.status == 0
    return sorted((s["kind"], *s["hosts"]) for s in done.records("suspect"))


def test_a_slow_node_is_named_with_its_evidence():
    done = launch(SLOW_NODES=mask(5))
    assert suspects(done) == [("node", "n5")]
    assert "measured again alone" in done.records("suspect")[0]["evidence"]
    assert len(done.results) == 28


def test_a_slow_link_is_named():
    assert suspects(launch(SLOW_LINK=mask(2, 6))) == [("link", "n2", "n6")]


def test_two_slow_nodes_of_eight_are_named():
    assert suspects(launch(SLOW_NODES=mask(0, 3))) == [("node", "n0"), ("node", "n3")]


def test_a_node_that_is_slow_in_two_cases_is_named_once_on_the_result_line():
    flags = ("--test", "pingpong,duplex", "--window", 1)
    done = launch(*flags, runner=run, nodes=4, SLOW_NODES=mask(1))
    assert done.stdout.count("comparable partners") == 1
    assert done.last_line.startswith("RESULT: VERIFIED")
    assert "n1" in done.last_line


def test_far_pairs_that_are_all_slower_are_no_suspects():
    done = launch(nodes=6, FAR_GROUP=mask(4, 5))
    assert suspects(done) == []
    assert any("more than one level" in line for line in done.records("end")[0]["remarks"])


def test_a_node_that_only_sends_slowly_is_named_by_a_stream():
    done = launch("--test", "stream", "--window", 1, SLOW_NODES=mask(3))
    assert suspects(done) == [("node", "n3")]


def test_a_node_that_has_recovered_when_measured_alone_is_cleared():
    two_nodes = launch(nodes=2, COUNT=1).stderr
    messages_in_a_round = int(two_nodes.split("received ")[1].split()[0])
    done = launch(SLOW_NODES=mask(2), SLOW_UNTIL=7 * messages_in_a_round)
    assert suspects(done) == []
    assert any("fine alone" in line for line in done.records("end")[0]["remarks"])


def test_nobody_is_accused_in_twenty_healthy_runs():
    for seed in range(20):
        assert suspects(launch("--seed", seed)) == []


@pytest.mark.parametrize(
    ("nodes", "flags", "lack"), [(3, (), "nodes"), (4, ("--rounds", 2), "rounds")]
)
def test_with_too_little_to_go_on_it_says_so(nodes, flags, lack):
    done = launch(*flags, runner=run, nodes=nodes, SLOW_NODES=mask(1))
    assert f"too few {lack} to tell" in done.stdout
    assert "suspect" not in done.last_line


@needs_root
@pytest.mark.parametrize(
    ("throttled", "expected"), [("node", ("node", "n2")), ("link", ("link", "n1", "n2"))]
)
def test_a_throttled_cable_is_found_over_real_tcp(throttled, expected):
    if not is_mpich():
        pytest.skip("needs MPICH's launcher")
    if throttled == "link" and mpich_major_version() == 5:
        pytest.skip("MPICH 5.0 can fail in MPI_Init on this network")
    cluster = ["unshare", "-nm", Path(__file__).with_name("tcp_cluster"), throttled]
    probe = subprocess.run([*cluster, "true"], capture_output=True, text=True, check=False)
    if probe.returncode != 0:
        pytest.skip(f"cannot make network namespaces here: {probe.stderr.strip()}")
    hosts = ",".join(f"192.0.2.{10 + node}" for node in range(4))
    launcher = [MPIEXEC, "-n", 4, "-hosts", hosts, "-iface", "switch", "-launcher", "ssh"]
    launcher += ["-launcher-exec", Path(__file__).with_name("tcp_login")]
    settings = ["UCX_TLS=tcp,self", "UCX_NET_DEVICES=eth0", "FI_PROVIDER=tcp", "FI_TCP_IFACE=eth0"]
    settings += [
        f"LD_PRELOAD={preload('yield_when_idle', 'mpi_pingpong_faults')}",
        "LATENCY_US=500",
    ]
    flags = [*ALL_PAIRS, "--size", "128KiB", "--samples", 5, "--format", "json", "--timeout", 10]
    flags += ["--tolerance", 100]  # Four ranks on two cores differ by more than the default.
    done = finish(start([*cluster, *launcher, "env", *settings, program(APP), *flags]))
    # Over TCP, MPI_Finalize often hangs, and the launcher's status is then its own.
    assert done.records("end")[0]["result"] == "VERIFIED"
    assert [(s["kind"], *s["hosts"]) for s in done.records("suspect")] == [expected]
    slowest = min(r["metrics"]["bandwidth"]["median"] for r in done.results)
    assert slowest < 1.5 * 100e6 / 8  # The bucket lets a little more through than its rate.
