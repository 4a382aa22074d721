"""The real miniapps, judged by themselves and by signoff."""

import csv

import pytest

from acceptance.campaigns import HEADER, Page, assert_result
from support.launch import SOURCE, run, run_json

CONTRACTS = SOURCE / "acceptance/contracts"
MPI = ["mpi_pingpong", "pgas_gather", "nc4_parallel_io"]
MINIAPPS = [*MPI, "kokkos_umap", "ocl_uncoalesced"]


def launch(name, contract, out, *arguments, **options):
    options.setdefault("ranks", 2 if name in MPI else None)
    arguments = ("--limits", contract, "--out", out, *arguments)
    return run_json(name, *arguments, cwd=out.parent, env={"OMP_NUM_THREADS": 2}, **options)


def assert_agreement(alone, contract, out):
    campaign = run_json("signoff", "--limits", contract, out)
    assert campaign.status == alone.status
    assert campaign.records("end")[0]["result"] == alone.records("end")[0]["result"]
    keys = ["id", "verdict", "measured", "limit", "unit", "margin", "matches", "worst_case"]
    for ours, theirs in zip(campaign.records("verdict"), alone.records("verdict"), strict=True):
        assert [ours[key] for key in keys] == [theirs[key] for key in keys]
        assert set(ours["labels"]) == set(theirs["labels"])
        assert ours["worst_subject"].items() <= theirs["worst_subject"].items()
    return [verdict["verdict"] for verdict in campaign.records("verdict")]


@pytest.mark.parametrize("name", MINIAPPS)
def test_the_cluster_contract_is_valid(name):
    finished = run(name, "--limits", CONTRACTS / "cluster.csv", "--dry-run")
    assert (finished.status, finished.stderr) == (0, "")


def test_the_laptop_contract_passes_through_to_the_page(tmp_path):
    contract = CONTRACTS / "laptop.csv"
    for name in MINIAPPS:
        assert launch(name, contract, tmp_path / "out").records("end")[0]["result"] == "PASS"
    finished = run("signoff", "--limits", contract, "--html=report.html", "out", cwd=tmp_path)
    assert_result(finished, "PASS")
    text = Page((tmp_path / "report.html").read_text()).text
    assert all(f"PASS {name}" in text for name in MINIAPPS)


@pytest.mark.parametrize("name", MINIAPPS)
def test_signoff_agrees_with_a_miniapp_on_a_pass_a_miss_and_a_missing_statistic(tmp_path, name):
    with (CONTRACTS / "laptop.csv").open() as laptop:
        met = next(row for row in csv.reader(laptop) if name in row)
    missed = ["missed", *met[1:6], "1e-9" if met[5] == "<=" else "1e12", *met[7:]]
    untested = ["untested", *met[1:4], "p99", *met[5:]]
    contract = tmp_path / "contract.csv"
    with contract.open("w") as file:
        file.write(HEADER)
        csv.writer(file).writerows([met, missed, untested])
    alone = launch(name, contract, tmp_path / "out", "--samples", 2)
    assert assert_agreement(alone, contract, tmp_path / "out") == ["PASS", "FAIL", "NOT TESTED"]


@pytest.mark.parametrize(
    ("where", "flags", "nodes", "verdict"),
    [
        ("size=8", [], None, "NOT TESTED"),
        ("size=8", [], 4, "PASS"),
        ("size=8:16", ["--size", 8], 2, "NOT TESTED"),
        ("size=8", ["--pages", "huge"], 2, "NOT TESTED"),
        ("size=8 pairing=all link=*", [], None, "NOT TESTED"),
    ],
    ids=["shared memory", "network", "part of a list", "a narrowing flag", "a skipped case"],
)
def test_signoff_agrees_on_what_was_not_tested(tmp_path, where, flags, nodes, verdict):
    contract = tmp_path / "contract.csv"
    contract.write_text(f"{HEADER}NET,mpi_pingpong,{where},latency,best,<=,10,s,,\n")
    out = tmp_path / "out"
    alone = launch(
        "mpi_pingpong", contract, out, "--samples=5", *flags, ranks=nodes or 2, nodes=nodes
    )
    assert assert_agreement(alone, contract, out) == [verdict]


def test_signoff_answers_what_a_launch_defers(tmp_path):
    contract, out = tmp_path / "contract.csv", tmp_path / "out"
    contract.write_text(f"{HEADER}NET,mpi_pingpong,size=8 pairing=all,latency,best,<=,1e9,%,2,3\n")
    for outcome in ("INCOMPLETE", "PASS"):
        alone = launch("mpi_pingpong", contract, out, "--samples=5", ranks=3, nodes=3)
        assert alone.records("verdict")[0]["verdict"] == "DEFERRED"
        assert_result(run("signoff", "--limits", contract, "--hosts", "n[0-2]", out), outcome)


def test_a_miniapp_s_standard_output_is_the_same_run_as_its_file(tmp_path):
    alone = run_json("mpi_pingpong", "--size=8", "--samples=5", "--out", tmp_path, ranks=2)
    (tmp_path / "captured.jsonl").write_text(alone.stdout)
    finished = run("signoff", tmp_path)
    assert_result(finished, "VERIFIED")
    assert f"{len(alone.results)} verified" in finished.last_line
