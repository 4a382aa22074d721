"""Installs, archives and clones, each outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from acceptance.jobs import DISK, MAP, PING, Jobs
from support.cluster import cluster
from support.launch import BUILD, CONFIGURATION, MPIEXEC, SOURCE, run

PROGRAMS = sorted(path.name for path in (BUILD / "bin").iterdir())
needs_git = pytest.mark.skipif(
    not (SOURCE / ".git").exists() or SOURCE.stat().st_uid != os.geteuid(),
    reason="needs a git checkout of this user's",
)


def output(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)  # noqa: PLW1510
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def unpacked(folder, configuration):
    # A binary archive is staged by an install, which leaves its manifest in the build.
    if not os.access(BUILD, os.W_OK):
        pytest.skip("packing needs to write to the build")
    output("cpack", "--config", BUILD / configuration, "-B", folder / "packed")
    (archive,) = (folder / "packed").glob("*.tar.gz")
    with tarfile.open(archive) as members:
        (top,) = {Path(name).parts[0] for name in members.getnames()}
    output("tar", "-xf", archive, "-C", folder)
    shutil.rmtree(folder / "packed")
    return folder / top


@pytest.fixture
def compile_once(tmp_path, tmp_path_factory, monkeypatch):
    """The archive and the clone have the same sources, and are built under the same name."""
    if shutil.which("ccache"):
        monkeypatch.setenv("CMAKE_CXX_COMPILER_LAUNCHER", "ccache")
        monkeypatch.setenv("CCACHE_DIR", str(tmp_path_factory.getbasetemp() / "ccache"))
        monkeypatch.setenv("CCACHE_BASEDIR", str(tmp_path))


def build_and_test(source, folder, *more_parts):
    """One miniapp and its tests, unoptimised. Returns it installed, with the build tree gone."""
    source, build = source.rename(folder / "the source"), folder / "build"
    settings = {
        "SHAKEDOWN_PARTS": ";".join(["mpi_pingpong", *more_parts]),
        "BUILD_TESTING": "ON",
        "CMAKE_CXX_FLAGS_RELEASE": "-O0",
        "CMAKE_UNITY_BUILD": "ON",
        "MPI_CXX_COMPILER": CONFIGURATION["mpi_compiler"],
        "MPIEXEC_EXECUTABLE": MPIEXEC,
        "CMAKE_PREFIX_PATH": CONFIGURATION["prefix_path"],
        "SHAKEDOWN_PYTEST": sys.argv[0],
    }
    output("cmake", "-S", source, "-B", build, *(f"-D{k}={v}" for k, v in settings.items()))
    targets = ["mpi_pingpong", "toy_miniapp", "yield_when_idle"]
    targets += ["signoff"] * ("acceptance" in more_parts)
    output("cmake", "--build", build, "--parallel", os.cpu_count(), "--target", *targets)
    assert "100% tests passed" in output("ctest", "-R", "common.test_output", cwd=build)
    output("cmake", "--install", build, "--prefix", folder / "installed")
    shutil.rmtree(build)
    shutil.rmtree(source)
    installed = folder / "installed/bin/mpi_pingpong"
    flags = ["--size", 8, "--samples", 5]
    assert "RESULT: VERIFIED" in output(MPIEXEC, "-n", 2, installed, *flags, cwd="/")
    return installed


def assert_a_campaign_runs_from(prefix, home, *clauses):
    home.mkdir()
    with cluster(nodes=2) as rig:
        jobs = Jobs(rig, home, *clauses)
        jobs.script = prefix / "share/shakedown/campaign.sbatch"
        assert jobs.run(LAUNCHES=1, SHAKEDOWN_BIN=prefix / "bin") == 0
    assert "PASS" in jobs.report
    assert len(jobs.entries("ended")) == len(clauses)
    assert str(BUILD) not in "".join(path.read_text() for path in home.rglob("*.jsonl"))


def commit_of(version_text):
    return re.search(r"^commit: (\w+)", version_text, re.MULTILINE)[1]


def test_binary_archive_needs_nothing_in_the_checkout_or_the_build(tmp_path):
    prefix = unpacked(tmp_path, "CPackConfig.cmake")
    assert sorted(path.name for path in (prefix / "bin").iterdir()) == PROGRAMS
    for name in PROGRAMS:
        if (script := SOURCE / "acceptance" / name).is_file():
            assert (prefix / "bin" / name).read_text() == script.read_text()
            assert os.access(prefix / "bin" / name, os.X_OK)
            continue
        assert output(prefix / "bin" / name, "--version", cwd="/") == run(name, "--version").stdout
        libraries = output("ldd", prefix / "bin" / name)
        assert f"{SOURCE}/" not in libraries
        assert f"{BUILD}/" not in libraries
    if "signoff" in PROGRAMS:
        assert {"cluster.csv", "laptop.csv"} <= {path.name for path in prefix.rglob("*.csv")}


def test_a_campaign_runs_from_the_binary_archive(tmp_path):
    prefix = unpacked(tmp_path, "CPackConfig.cmake")
    assert_a_campaign_runs_from(prefix, tmp_path / "home", PING, DISK, MAP)


@pytest.mark.usefixtures("compile_once")
def test_source_archive_builds_passes_tests_and_knows_its_commit(tmp_path):
    commit = commit_of(run("mpi_pingpong", "--version").stdout)
    installed = build_and_test(unpacked(tmp_path, "CPackSourceConfig.cmake"), tmp_path)
    assert commit_of(output(installed, "--version")) == commit


@needs_git
def test_source_archive_holds_every_tracked_file_and_no_build(tmp_path):
    source = unpacked(tmp_path, "CPackSourceConfig.cmake")
    tracked = output("git", "ls-files", cwd=SOURCE).splitlines()
    assert [name for name in tracked if not (source / name).exists()] == []
    assert {path.name for path in source.iterdir()} == {name.split("/")[0] for name in tracked}


@needs_git
@pytest.mark.usefixtures("compile_once")
def test_clone_builds_passes_tests_knows_its_commit_and_runs_a_campaign(tmp_path):
    output("git", "clone", "--depth", 1, SOURCE.as_uri(), tmp_path / "a clone")
    installed = build_and_test(tmp_path / "a clone", tmp_path, "acceptance")
    commit = commit_of(output(installed, "--version"))
    assert output("git", "rev-parse", "HEAD", cwd=SOURCE).startswith(commit)
    assert_a_campaign_runs_from(installed.parents[1], tmp_path / "home", PING)
