"""The README's first command, and the set-up behind it."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support.launch import BUILD, SOURCE, finish, start

MINIAPPS = ["mpi_pingpong", "pgas_gather", "nc4_parallel_io", "kokkos_umap", "ocl_uncoalesced"]


@pytest.mark.skipif(
    BUILD != SOURCE / "build" or not os.access(SOURCE, os.W_OK),
    reason="scripts/run writes to build/ and results/",
)
def test_run_ends_with_a_pass_for_each_miniapp_and_writes_the_report(tmp_path):
    done = finish(start([SOURCE / "scripts/run"], cwd=tmp_path), timeout=1500)
    report = Path(re.search(r"The report is (.*)", done.stderr)[1])
    page = report.read_text()
    shutil.rmtree(report.parent)
    assert done.status == 0
    ends = [line.split()[:3] for line in done.stdout.splitlines()[-5:]]
    assert ends == [[name, "RESULT:", "PASS"] for name in MINIAPPS]
    assert all(name in page for name in MINIAPPS)


def test_setup_without_apt_names_what_is_missing(tmp_path):
    for name in ("bash", "dirname", "getconf", "cmake"):
        (tmp_path / name).symlink_to(shutil.which(name))
    done = finish(start([SOURCE / "scripts/setup"], env={"PATH": str(tmp_path)}))
    assert done.status == 0
    assert "Missing: mpiexec" in done.stderr
    assert "Missing: cmake" not in done.stderr
