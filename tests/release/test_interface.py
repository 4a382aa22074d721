"""Scripts written for the release keep working. Things may be added, but not removed or changed."""

import csv
import re

import pytest

from release.released import (
    CONTRACTS,
    DATA,
    MINIAPPS,
    batch_steps,
    cases_of,
    flags_of,
    keys_of,
    launch,
    projected,
    released,
    released_records,
    unfolded,
)
from support.launch import BUILD, CONFIGURATION, SOURCE, finish, run, run_json, start

each_miniapp = pytest.mark.parametrize("name", MINIAPPS)


def assert_keeps_keys(done, then):
    now = keys_of(done)
    assert [(kind, key) for kind in then for key in then[kind] if key not in now[kind]] == []


def assert_keeps_columns(text, then):
    header = next(csv.reader(text.splitlines()))
    assert [column for column in header if column in then] == then


@pytest.fixture(scope="module", params=MINIAPPS)
def measured(request, tmp_path_factory):
    """A miniapp's name, its run, and the folder of its --out."""
    folder = tmp_path_factory.mktemp(request.param)
    return (
        request.param,
        launch(request.param, folder, "--format=json", "--out=out"),
        folder / "out",
    )


@pytest.mark.parametrize("name", [*MINIAPPS, "signoff"])
def test_every_flag_keeps_its_value_default_and_choices(name):
    now = flags_of(name)
    for flag, then in released("flags")[name].items():
        assert flag in now
        kept = [choice for choice in then["choices"] if choice in now[flag]["choices"]]
        assert now[flag] | {"choices": kept} == then, flag


@each_miniapp
def test_the_defaults_and_each_preset_run_the_same_cases_in_the_same_order(name):
    for arguments, groups in released("cases")[name].items():
        assert cases_of(name, *arguments.split()) == unfolded(groups), arguments


def test_a_run_s_records_keep_their_keys_and_types(measured):
    name, done, _ = measured
    assert_keeps_keys(done, released("keys")[name])


def test_axes_take_what_they_took_and_metrics_keep_their_units(measured):
    name, done, _ = measured
    (now,), (then,) = done.records("run"), released_records(name, "run")
    assert projected(now["metrics"], then["metrics"]) == then["metrics"]
    for key, was in then["axes"].items():
        axis = now["axes"][key]
        for fixed in ("kind", "defaults", "bare_unit"):
            assert axis.get(fixed) == was.get(fixed), key
        assert set(axis.get("choices", [])) >= set(was.get("choices", [])), key
        assert axis.get("min", 0) <= was.get("min", 0), key
        assert axis.get("max", 0) >= was.get("max", 0), key


def test_a_new_result_file_takes_the_released_campaign_as_its_baseline(measured):
    name, done, out = measured
    (file,) = out.glob(f"{name}-*.jsonl")
    judged = run("signoff", "--baseline", DATA / "campaign", file)
    assert (judged.status, judged.stderr) == (0, "")
    assert f"results: {len(done.results)} verified" in judged.last_line


@each_miniapp
def test_a_listed_case_keeps_its_keys_and_columns(name):
    assert_keeps_keys(run_json(name, "--dry-run"), released("keys")[f"{name} --dry-run"])
    listed = run(name, "--dry-run", "--format=csv")
    assert_keeps_columns(listed.stdout, released("columns")[f"{name} --dry-run"])


@each_miniapp
def test_a_run_s_csv_keeps_its_columns_in_order(name, tmp_path):
    assert_keeps_columns(launch(name, tmp_path, "--format=csv").stdout, released("columns")[name])


def test_the_files_of_csv_prefix_keep_their_names_and_columns(tmp_path):
    launch("kokkos_umap", tmp_path, "--csv-prefix=map")
    for file, header in released("columns")["kokkos_umap --csv-prefix=map"].items():
        assert_keeps_columns((tmp_path / file).read_text(), header.split(","))


def test_signoff_keeps_its_keys_and_columns():
    arguments = ("--limits", CONTRACTS / "mixed.csv", DATA / "campaign", DATA / "faults")
    assert_keeps_keys(run_json("signoff", *arguments), released("keys")["signoff"])
    as_csv = run("signoff", *arguments, "--format=csv")
    assert_keeps_columns(as_csv.stdout, released("columns")["signoff"])


@pytest.mark.parametrize(
    ("clause", "outcome"),
    [
        (None, "VERIFIED"),
        ("best,<=,1000,s", "PASS"),
        ("p99,<=,1000,s", "INCOMPLETE"),
        ("best,<=,1e-15,s", "FAIL"),
    ],
)
def test_each_outcome_keeps_its_word_and_exit_status(tmp_path, clause, outcome):
    arguments = ["--size=8", "--pages=normal", "--samples=2"]
    if clause:
        header = "id,miniapp,where,metric,stat,op,limit,unit"
        row = f"NET,mpi_pingpong,size=8 pages=normal link=*,latency,{clause}"
        (tmp_path / "contract.csv").write_text(f"{header}\n{row}\n")
        arguments += ["--limits", tmp_path / "contract.csv"]
    done = run("mpi_pingpong", *arguments, ranks=2)
    assert done.last_line.split()[:2] == ["RESULT:", outcome]
    assert done.status == released("statuses")[outcome]


def test_a_wrong_answer_keeps_its_word_and_exit_status():
    done = run("signoff", DATA / "faults/wrong")
    assert done.last_line.split()[:2] == ["RESULT:", "WRONG"]
    assert done.status == released("statuses")["WRONG"]


@pytest.mark.parametrize("name", [*MINIAPPS, "signoff"])
def test_bad_usage_keeps_its_exit_status(name):
    assert run(name, "--no-such-flag").status == released("statuses")["bad usage"]


@pytest.mark.parametrize("which", released("batch"))
def test_the_batch_script_s_variables_keep_their_effects(tmp_path, which):
    then = released("batch")[which]
    assert batch_steps(tmp_path, then["variables"]) == then["steps"]
    assert [name for name in then["files"] if not (tmp_path / name).exists()] == []


def test_cmake_keeps_its_options_and_targets(tmp_path):
    then = released("cmake")
    built = {part: name for part, name in then["parts"].items() if (BUILD / "bin" / name).exists()}
    settings = {
        "SHAKEDOWN_PARTS": ";".join(built),
        "CMAKE_PREFIX_PATH": CONFIGURATION["prefix_path"],
        "MPI_CXX_COMPILER": CONFIGURATION["mpi_compiler"],
    }
    definitions = [f"-D{key}={value}" for key, value in settings.items()]
    assert finish(start(["cmake", "-S", SOURCE, "-B", tmp_path, *definitions])).status == 0

    # A variable that was given and that nothing declares has the type UNINITIALIZED.
    cache = (tmp_path / "CMakeCache.txt").read_text()
    options = dict(re.findall(r"^(\w+):(?:BOOL|STRING)=(.*)", cache, re.MULTILINE))
    expected = then["options"] | {"SHAKEDOWN_PARTS": ";".join(built)}
    assert projected(options, expected) == expected

    listing = finish(start(["cmake", "--build", tmp_path, "--target", "help"])).stdout
    targets = re.findall(r"^(?:\.\.\. )?(\w+)(?::| |$)", listing, re.MULTILINE)
    assert [name for name in [*then["targets"], *built.values()] if name not in targets] == []
