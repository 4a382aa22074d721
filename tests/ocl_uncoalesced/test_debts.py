"""Devices that a run sees and does not measure, by its own verdict and by signoff's."""

import os
import shutil

import pytest

from ocl_uncoalesced.runs import NAME, SHIMS, contract, flags, measure
from support.launch import MPIEXEC, command_line, finish, run_json, start

needs_launcher = pytest.mark.skipif(not shutil.which(MPIEXEC), reason="there is no mpiexec")
GPU = {"GPU": "pthread"}


def verdicts(done):
    return [verdict["verdict"] for verdict in done.records("verdict")]


def judged(folder):
    """What signoff says of `folder`'s contract and its results."""
    return verdicts(run_json("signoff", "--limits", folder / "limits.csv", folder / "out"))[0]


def test_a_run_records_every_device_measured_or_not(two_devices):
    done = measure(GPU, device=0)
    devices = done.records("run")[0]["devices"]
    assert [(d["device_id"], d["device_type"]) for d in devices] == [
        ("gpu#0", "gpu"),
        ("cpu#0", "cpu"),
    ]
    assert [result["subject"].items() <= devices[0].items() for result in done.results] == [True]


@needs_launcher
@pytest.mark.parametrize(
    ("options", "where", "alone", "together"),
    [
        ({"ranks": 1}, "", ["NOT TESTED"], "NOT TESTED"),
        ({"device": 1}, "", ["NOT TESTED"], "NOT TESTED"),
        ({"ranks": 1, "device": "all"}, "", ["PASS"], "PASS"),
        ({"ranks": 2}, "", ["DEFERRED"] * 2, "PASS"),
        ({"device": 1}, "device_id=cpu#1", ["PASS"], "PASS"),
        ({"ranks": 1, "faults": GPU}, "device_type=gpu", ["PASS"], "PASS"),
    ],
)
def test_every_device_that_a_clause_selects_is_owed(
    two_devices, tmp_path, options, where, alone, together
):
    done = measure(**options, limits=contract(tmp_path, where, 1), out=tmp_path / "out")
    assert (verdicts(done), judged(tmp_path)) == (alone, together)


@pytest.mark.parametrize("where", ["device_type=gpu", "device=pthread*"])
@pytest.mark.parametrize("device", ["all", 0])
@pytest.mark.parametrize(("silent", "verdict"), [("none", "PASS"), ("basic", "NOT TESTED")])
def test_a_device_that_does_not_answer_may_be_any(
    two_devices, tmp_path, where, device, silent, verdict
):
    limits, faults = contract(tmp_path, where, 1), GPU | {"SILENT_DEVICE": silent}
    done = measure(faults, limits=limits, out=tmp_path / "out", device=device)
    assert (verdicts(done), judged(tmp_path)) == ([verdict], verdict)


@pytest.mark.parametrize(("nameless", "verdict"), [("none", "PASS"), ("basic", "NOT TESTED")])
def test_so_may_one_without_a_name(two_devices, tmp_path, nameless, verdict):
    limits = contract(tmp_path, "device=pthread*", 1)
    done = measure(GPU | {"NAMELESS_DEVICE": nameless}, limits=limits, out=tmp_path / "out")
    assert (verdicts(done), judged(tmp_path)) == ([verdict], verdict)


@pytest.mark.parametrize(
    ("gpus", "alone", "together"), [(1, "PASS", "PASS"), (4, "DEFERRED", "NOT TESTED")]
)
def test_a_task_answers_for_what_slurm_shows_it_and_the_rest_is_owed(
    tmp_path, gpus, alone, together
):
    step = {"STEP_NUM_TASKS": 1, "LOCALID": 0, "GPUS_PER_TASK": 1, "GPUS_ON_NODE": gpus}
    env = GPU | {f"SLURM_{key}": value for key, value in step.items()}
    done = measure(env, limits=contract(tmp_path, "", 1), out=tmp_path / "out")
    assert (done.status, verdicts(done), judged(tmp_path)) == (0, [alone], together)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, for a mount namespace")
@pytest.mark.parametrize(("other", "together"), [("2330", "NOT TESTED"), ("22A3", "PASS")])
def test_a_card_on_the_bus_is_owed_though_the_driver_hides_it(tmp_path, other, together):
    for address, product in (("0001:c1:02.3", "2330"), ("0001:c2:00.0", other)):
        (tmp_path / "bus" / address).mkdir(parents=True)
        model = f"pci:v000010DEd0000{product}sv000010DEsd000016C1bc03sc02i00\n"
        (tmp_path / "bus" / address / "modalias").write_text(model)
    arguments = flags(limits=contract(tmp_path, "", 1), out=tmp_path / "out")
    env = GPU | {"EXTENSION": "cl_khr_pci_bus_info"}
    script = 'mount -t tmpfs none /sys/bus && mkdir /sys/bus/pci && cp -r bus /sys/bus/pci/devices && exec "$@"'
    command = command_line(NAME, *arguments, shims=SHIMS, env=env)
    done = finish(start(["unshare", "--mount", "sh", "-c", script, "sh", *command], cwd=tmp_path))
    assert (done.status, judged(tmp_path)) == (0, together)


@pytest.mark.parametrize(("limit", "verdict"), [(1, "PASS"), (1e13, "FAIL")])
def test_a_timer_that_the_wall_clock_contradicts_is_not_believed(tmp_path, limit, verdict):
    """By the events, 64 KiB take a nanosecond."""
    limits = contract(tmp_path, "", limit)
    done = measure({"EVENT_NANOSECONDS": 1}, limits=limits, out=tmp_path / "out")
    metrics = done.results[0]["metrics"]
    assert metrics["bandwidth"]["median"] > 1e13
    assert done.records("verdict")[0]["measured"] == metrics["wall_bandwidth"]["median"]
    assert (verdicts(done), judged(tmp_path)) == ([verdict], verdict)


@pytest.mark.parametrize(
    ("hosts", "status", "verdict"), [("elsewhere*", 0, "DEFERRED"), ("*", 1, "NOT TESTED")]
)
def test_a_node_needs_a_device_only_if_a_clause_is_about_it(
    vendors, tmp_path, hosts, status, verdict
):
    (vendors / "pocl.icd").unlink()
    done = measure(limits=contract(tmp_path, f"host={hosts}", 1))
    assert (done.status, verdicts(done)) == (status, [verdict])
