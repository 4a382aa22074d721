import shutil

import pytest

from ocl_uncoalesced.runs import NAME, SHIMS, contract, flags, measure, statuses
from support.launch import MPIEXEC, run

needs_launcher = pytest.mark.skipif(not shutil.which(MPIEXEC), reason="there is no mpiexec")


def ids(done):
    return [result["subject"]["device_id"] for result in done.results]


def test_every_device_is_measured_and_has_an_id_of_its_own(two_devices):
    done = measure()
    assert (statuses(done), ids(done)) == (["verified"] * 2, ["cpu#0", "cpu#1"])


def test_a_number_from_the_list_picks_that_device(two_devices):
    listing = run(NAME, "--list")
    (result,) = measure(device=1).results
    assert listing.status == 0
    assert f"\n1: {result['subject']['device']} (cpu, id cpu#1)\n" in listing.stdout


@pytest.mark.parametrize("gpu", ["pthread", "basic"])
def test_gpus_come_first(two_devices, gpu):
    done = measure({"GPU": gpu})
    assert [result["case"]["device_type"] for result in done.results] == ["gpu", "cpu"]
    assert done.results[0]["subject"]["device"].startswith(gpu)


@pytest.mark.parametrize(
    ("extension", "device_id"),
    [
        ("cl_khr_device_uuid", "ab010203-0405-0607-0809-000000000000"),
        ("cl_khr_pci_bus_info", "0001:c1:02.3"),
        ("cl_nv_device_attribute_query", "0000:3b:02.1"),
        ("cl_amd_device_attribute_query", "0000:d1:04.1"),
    ],
)
def test_the_id_is_the_uuid_or_pci_address_that_the_driver_offers(extension, device_id):
    assert (
        f"id {device_id})" in run(NAME, "--list", shims=SHIMS, env={"EXTENSION": extension}).stdout
    )


@needs_launcher
def test_each_task_takes_the_device_of_its_local_rank(two_devices):
    done = measure(ranks=2)
    assert (done.status, sorted(ids(done))) == (0, ["cpu#0", "cpu#1"])
    assert all("shared-device" not in result["labels"] for result in done.results)


@needs_launcher
def test_more_tasks_than_devices_are_labelled_and_remarked_on():
    done = measure(ranks=2)
    assert ["shared-device" in result["labels"] for result in done.results] == [True, True]
    assert "2 task(s) for 1 cpu device(s)" in done.records("end")[0]["remarks"][0]


def test_a_slurm_task_hears_of_the_devices_that_its_node_leaves_unmeasured(two_devices):
    step = {"STEP_NUM_TASKS": 3, "STEP_TASKS_PER_NODE": "2,1", "NODEID": 1, "LOCALID": 0}
    done = run(NAME, *flags(), env={f"SLURM_{key}": value for key, value in step.items()})
    assert ids(done) == ["cpu#0"]
    assert "unmeasured" in done.stderr


def test_two_platforms_are_both_measured(two_platforms):
    done = measure()
    assert statuses(done) == ["verified"] * 2
    assert len({result["details"]["platform"] for result in done.results}) == 2


def test_one_card_on_two_platforms_is_measured_once(two_platforms):
    assert ids(measure({"EXTENSION": "cl_khr_pci_bus_info"})) == ["0001:c1:02.3"]


@pytest.mark.parametrize("broken", ["Portable", "Oclgrind"])
def test_a_broken_platform_does_not_hide_the_other(two_platforms, broken):
    done = measure({"BROKEN_PLATFORM": broken})
    assert (done.status, statuses(done)) == (0, ["verified", "skipped"])
    assert broken in done.results[1]["reason"]
    assert "CL_OUT_OF_HOST_MEMORY" in done.stderr


def test_a_driver_that_cannot_be_loaded_does_not_hide_the_other(vendors):
    (vendors / "absent.icd").write_text(f"{vendors}/libabsent.so\n")
    assert statuses(measure()) == ["verified"]


def test_a_platform_with_no_device_is_only_remarked_on(two_platforms):
    done = measure({"EMPTY_PLATFORM": "Oclgrind"})
    assert statuses(done) == ["verified"]
    assert "has no device" in done.stderr


def test_a_clause_does_not_pass_while_a_device_is_silent(two_devices, tmp_path):
    done = measure({"SILENT_DEVICE": "basic"}, limits=contract(tmp_path, "", 1))
    assert (done.status, done.records("verdict")[0]["verdict"]) == (1, "NOT TESTED")


@pytest.mark.parametrize("broken", ["pthread", "basic"])
def test_a_failing_device_is_named_and_the_other_is_still_measured(two_devices, broken):
    done = measure({"BROKEN_DEVICE": broken})
    assert (done.status, sorted(statuses(done))) == (1, ["skipped", "verified"])
    error = done.records("end")[0]["error"]
    assert broken in error
    assert "clCreateContext failed with CL_DEVICE_NOT_AVAILABLE" in error


@pytest.mark.parametrize("arguments", [[], ["--list"]])
def test_no_device_is_an_error(vendors, arguments):
    (vendors / "pocl.icd").unlink()
    done = run(NAME, *arguments)
    assert done.status == 1
    assert done.stderr.count("no OpenCL device") == 1


@pytest.mark.parametrize("flag", ["--help", "--version", "--dry-run"])
def test_describing_needs_no_device(vendors, flag):
    (vendors / "pocl.icd").unlink()
    assert run(NAME, flag).status == 0


def test_a_size_past_the_largest_allocation_is_skipped_with_the_reason():
    done = measure({"LARGEST_ALLOCATION": 65536}, size="64KiB,128KiB")
    assert (done.status, statuses(done)) == (0, ["verified", "skipped"])
    assert "largest allocation" in done.results[1]["reason"]


def test_a_size_past_the_hosts_memory_is_skipped_before_allocating():
    done = run(NAME, *flags(size="1TiB"), shims=SHIMS, env={"LARGEST_ALLOCATION": 1 << 50})
    assert (done.status, statuses(done)) == (1, ["skipped"])
    assert "lower --size" in done.results[0]["reason"]
