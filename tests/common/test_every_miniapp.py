"""What all five miniapps do alike."""

import re

import pytest

from support.launch import SOURCE, run, run_json

ABSURD = {
    "mpi_pingpong": [["--size", "1:1PiB"], ["--size", "1:1GB:1"], ["--size", "900GiB"]],
    "pgas_gather": [["--size", "8:1PiB"], ["--size", "8:1GB:8"], ["--size", "900GiB"]],
    "nc4_parallel_io": [["--grid", "4294967296x4294967296"], ["--per-rank", "1PiB"]],
    "kokkos_umap": [["--capacity", "1:1Pi"], ["--capacity", "1:1Gi:1"], ["--capacity", "1Gi"]],
    "ocl_uncoalesced": [["--size", "1:1PiB"], ["--size", "1KiB:1GB:1"]],
}
LIBRARY = dict(zip(ABSURD, ["mpi", "mpi", "netcdf", "kokkos", "opencl"], strict=True))
each_miniapp = pytest.mark.parametrize("name", ABSURD)


@each_miniapp
def test_help_needs_no_launcher_and_fits_a_terminal(name):
    done = run(name, "--help")
    assert done.status == 0
    assert "--limits FILE" in done.stdout
    assert max(map(len, done.stdout.splitlines())) <= 100


@each_miniapp
def test_readme_names_every_flag_of_its_own(name):
    def flags(program):
        return set(re.findall(r"^ +--([a-z-]+)", run(program, "--help").stdout, re.MULTILINE))

    readme = (SOURCE / name / "README.md").read_text().replace("_", "-")
    own = flags(name) - flags("toy_miniapp")
    assert own
    assert [flag for flag in own if not re.search(rf"(`|--){flag}\b", readme)] == []


@each_miniapp
def test_version_gives_the_commit_and_the_libraries(name):
    text = run(name, "--version").stdout
    assert re.match(rf"{name} \d+\.\d+\.\d+\ncommit: \S+\n", text)
    assert re.search(rf"^{LIBRARY[name]}\w*: .*\d", text, re.MULTILINE)


@each_miniapp
def test_classic_preset_lists_its_cases_without_measuring(name, tmp_path):
    done = run_json(name, "--preset", "classic", "--dry-run", cwd=tmp_path)
    assert done.status == 0
    assert done.records("case")
    assert not done.results


@pytest.mark.parametrize(("name", "flags"), [(n, f) for n, lists in ABSURD.items() for f in lists])
def test_absurd_request_is_refused_before_any_work(name, flags, tmp_path):
    ranks = 2 if LIBRARY[name] in ("mpi", "netcdf") else None
    done = run_json(name, *flags, ranks=ranks, cwd=tmp_path, memory_cap=4 << 30, timeout=30)
    assert done.status == 1
    assert not done.results
    assert len(re.findall(rf"^{name}: (?!warning)", done.stderr, re.MULTILINE)) == 1
    assert list(tmp_path.iterdir()) == []
