import os
import shutil
from pathlib import Path

import pytest

from support.launch import SANITIZED

POCL = Path("/etc/OpenCL/vendors/pocl.icd")
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")


@pytest.fixture(scope="session")
def kernel_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("pocl")


@pytest.fixture(autouse=True)
def vendors(tmp_path, monkeypatch, kernel_cache):
    """The loader's folder of platforms. It names PoCL alone, whatever else the machine has."""
    if not POCL.exists():
        pytest.skip("PoCL is not installed")
    folder = tmp_path / "vendors"
    folder.mkdir()
    shutil.copy(POCL, folder)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(folder))
    monkeypatch.setenv("POCL_CACHE_DIR", str(kernel_cache))
    monkeypatch.setenv("POCL_DEVICES", "pthread")
    if SANITIZED:
        # PoCL's compiler replaces the signal stack, which the sanitizer would then unmap.
        given = os.environ.get("ASAN_OPTIONS", "")
        monkeypatch.setenv("ASAN_OPTIONS", f"{given}:use_sigaltstack=0")
    return folder


@pytest.fixture
def two_devices(vendors, monkeypatch):
    """Their names start with these words."""
    monkeypatch.setenv("POCL_DEVICES", "pthread basic")


@pytest.fixture
def two_platforms(vendors):
    if not OCLGRIND.exists():
        pytest.skip("oclgrind is not installed")
    (vendors / "oclgrind.icd").write_text(f"{OCLGRIND}\n")
