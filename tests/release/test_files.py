"""Result files and contracts that were written with the release open whole, and mean the same."""

import csv

import pytest

from release.released import (
    CONTRACTS,
    DATA,
    MINIAPPS,
    cases_of,
    projected,
    released,
    released_records,
    unfolded,
)
from support.launch import run, run_json

JUDGEMENTS = released("judgements")
CLAUSES = released("clauses")


@pytest.mark.parametrize("arguments", JUDGEMENTS)
def test_signoff_judges_as_the_release_did(tmp_path, arguments):
    then = JUDGEMENTS[arguments]
    done = run_json("signoff", *arguments.split(), "--exclude-file", tmp_path / "pull", cwd=DATA)
    assert (done.status, done.records("end")[0]["result"]) == (then["status"], then["result"])
    assert (tmp_path / "pull").read_text() == then["exclude"]
    for now, was in zip(done.records("verdict"), then["verdicts"], strict=True):
        figures = {k: pytest.approx(v, rel=1e-9, abs=0) for k, v in was.items() if type(v) is float}
        assert projected(now, was) == was | figures


def test_every_file_and_result_reaches_the_report_without_a_warning(tmp_path):
    files = list((DATA / "campaign").rglob("*.jsonl"))
    results = sum(file.read_text().count('"record":"result"') for file in files)
    arguments = ("--limits", CONTRACTS / "healthy.csv", "--html", tmp_path / "report.html")
    done = run("signoff", *arguments, DATA / "campaign")
    assert done.status == 0
    assert [line for line in done.stderr.splitlines() if "gnuplot" not in line] == []
    assert f"from {len(files)} files" in done.stdout
    assert f"results: {results} verified" in done.last_line
    page = (tmp_path / "report.html").read_text()
    assert [name for name in MINIAPPS if name not in page] == []


@pytest.mark.parametrize("name", MINIAPPS)
def test_every_statistic_of_every_metric_is_read(tmp_path, name):
    """In one launch, a clause's figure is that of its worst result, which the file itself shows."""
    (header,) = released_records(name, "run")
    results = released_records(name, "result")
    case = results[0]["case"]
    units = {key: "B" if "bare_unit" in axis else "" for key, axis in header["axes"].items()}
    where = " ".join(f"{key}={case[key]}{unit}" for key, unit in units.items() if key in case)
    rows, expected = [["id", "miniapp", "where", "metric", "stat", "op", "limit", "unit"]], {}
    for metric, figures in results[0]["metrics"].items():
        op, worst = ("<=", max) if header["metrics"][metric]["better"] == "lower" else (">=", min)
        for stat in figures.keys() - {"unit", "samples", "ops_per_sample"}:
            rows.append([f"{metric}.{stat}", name, where, metric, stat, op, 1, figures["unit"]])
            values = [r["metrics"][metric][stat] for r in results if r["case"] == case]
            expected[f"{metric}.{stat}"] = worst(values)
    with (tmp_path / "contract.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    (file,) = (DATA / "campaign").rglob(f"*{header['run']}.jsonl")
    verdicts = run_json("signoff", "--limits", tmp_path / "contract.csv", file).records("verdict")
    assert {v["id"]: v["measured"] for v in verdicts} == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(("contract", "name"), [(c, n) for c in CLAUSES for n in CLAUSES[c]])
def test_each_clause_means_the_same_cases(contract, name):
    for clause, groups in CLAUSES[contract][name].items():
        assert cases_of(name, "--limits", CONTRACTS / contract, clause=clause) == unfolded(groups)
