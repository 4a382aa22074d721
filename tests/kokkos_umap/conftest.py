import pytest

from support.launch import run_json


@pytest.fixture(autouse=True)
def two_patient_threads(monkeypatch):
    """Threads that spin would crawl on a loaded machine."""
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    for name in ("OMP_PROC_BIND", "OMP_PLACES"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def software():
    return run_json("kokkos_umap", "--capacity", 1).records("run")[0]["software"]


@pytest.fixture
def openmp(software):
    if software["backend"] != "OpenMP":
        pytest.skip("needs Kokkos's OpenMP back end")


@pytest.fixture
def threads_flag(software):
    return "--kokkos-threads" if software["kokkos"] < "3.7" else "--kokkos-num-threads"
