"""The real miniapps, judged by themselves and by signoff."""

import csv
import re
import tempfile

import pytest

from acceptance.campaigns import CONTRACTS, HEADER, Page, assert_result, flowed
from support.launch import SOURCE, command_line, finish, run, run_json, start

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


@pytest.mark.parametrize("contract", sorted(CONTRACTS.iterdir()), ids=lambda path: path.name)
def test_an_example_contract_is_valid_and_gets_no_warning(contract):
    named = [name for name in MINIAPPS if f",{name}," in contract.read_text()]
    assert named
    for name in named:
        finished = run(name, "--limits", contract, "--dry-run")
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
        file.write(HEADER.strip() + ",allow\n")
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


def one_clause(folder, name, where, rest, columns=""):
    path = folder / "contract.csv"
    path.write_text(
        f"id,miniapp,where,metric,stat,op,limit,unit{columns}\nA,{name},{where},{rest}\n"
    )
    return path


# A small case of each miniapp, and a limit that it meets.
SMALL = {
    "mpi_pingpong": ("size=16MiB pages=normal link=*", "bandwidth,{},>=,1,B/s"),
    "pgas_gather": ("op=gather target=local pattern=dense size=1KiB", "bandwidth,{},>=,1,B/s"),
    "nc4_parallel_io": (
        "workload=checkpoint grid=36x54 layout=tuned access=collective chunks=slab cache=32",
        "write_bandwidth,{},>=,1,B/s",
    ),
    "kokkos_umap": ("table=flat keys=far capacity=1Ki", "rate,{},>=,1,1/s"),
    "ocl_uncoalesced": ("kernel=coalesced size=64KiB", "bandwidth,{},>=,1,B/s"),
}


def small_clause(folder, name, stat="median", samples="", more=""):
    where, rest = SMALL[name]
    rest = f"{rest.format(stat)},{samples},in-memory"
    return one_clause(folder, name, f"{where} {more}", rest, ",samples,allow")


@pytest.mark.parametrize("name", MINIAPPS)
@pytest.mark.parametrize(("stat", "samples", "taken"), [("p99", 7, 100), ("median", 23, 23)])
def test_a_miniapp_takes_the_samples_that_a_clause_needs(tmp_path, name, stat, samples, taken):
    contract = small_clause(tmp_path, name, stat, samples)
    alone = launch(name, contract, tmp_path / "out")
    assert assert_agreement(alone, contract, tmp_path / "out") == ["PASS"]
    assert min(m["samples"] for m in alone.results[0]["metrics"].values()) >= taken
    fewer = launch(name, contract, tmp_path / "fewer", "--samples=3")
    assert assert_agreement(fewer, contract, tmp_path / "fewer") == ["NOT TESTED"]


def test_a_run_for_one_clause_takes_the_samples_that_another_needs_of_its_case(tmp_path):
    contract = small_clause(tmp_path, "kokkos_umap", samples=23)
    other = f"OTHER,kokkos_umap,{SMALL['kokkos_umap'][0]},rate,median,>=,1,1/s\n"
    contract.write_text(contract.read_text() + other)
    done = launch("kokkos_umap", contract, tmp_path / "out", "--clause=OTHER")
    assert [verdict["id"] for verdict in done.records("verdict")] == ["OTHER"]
    assert {result["metrics"]["rate"]["samples"] for result in done.results} == {23}


@pytest.mark.parametrize("name", ["mpi_pingpong", "pgas_gather"])
@pytest.mark.parametrize(("nodes", "verdict"), [(2, "PASS"), (3, "NOT TESTED")])
def test_a_node_that_sits_out_is_owed(tmp_path, name, nodes, verdict):
    where = {"mpi_pingpong": "pages=normal", "pgas_gather": "op=gather target=remote pattern=dense"}
    contract = one_clause(tmp_path, name, f"size=1KiB {where[name]}", "bandwidth,best,>=,1,B/s")
    alone = launch(name, contract, tmp_path / "out", "--samples=2", ranks=nodes, nodes=nodes)
    assert assert_agreement(alone, contract, tmp_path / "out") == [verdict]
    assert ("1 host: n2" in alone.records("verdict")[0]["reason"]) == (nodes == 3)


def test_only_runs_with_a_clause_s_ranks_per_node_answer_it(tmp_path):
    rest, out = "latency,best,<=,10,s,2", tmp_path / "out"
    contract = one_clause(tmp_path, "mpi_pingpong", "size=8 pages=normal", rest, ",ranks_per_node")
    for ranks, verdict, outcome in ((2, "DEFERRED", "INCOMPLETE"), (4, "PASS", "PASS")):
        alone = launch("mpi_pingpong", contract, out, "--samples=2", ranks=ranks, nodes=2)
        assert alone.records("verdict")[0]["verdict"] == verdict
        assert_result(run("signoff", "--limits", contract, out), outcome)


def test_real_launches_add_up_to_a_duration(tmp_path):
    where, rest = SMALL["kokkos_umap"]
    contract = one_clause(tmp_path, "kokkos_umap", where, rest.format("best") + ",1h", ",duration")
    alone = launch("kokkos_umap", contract, tmp_path / "out")
    assert alone.records("verdict")[0]["verdict"] == "DEFERRED"
    assert_result(run("signoff", "--limits", contract, tmp_path / "out"), "INCOMPLETE")
    (file,) = (tmp_path / "out").glob("*.jsonl")
    (header,), (end,) = alone.records("run"), alone.records("end")
    for n in range(10):
        text = file.read_text().replace(header["run"], f"copy-{n}")
        text = text.replace(
            f'"started":"{header["started"]}', f'"started":"2020-01-01T00:{6 * n:02}:00Z'
        )
        text = text.replace(f'"ended":"{end["ended"]}', f'"ended":"2020-01-01T01:0{n}:00Z')
        file.with_name(f"copy-{n}.jsonl").write_text(text)
    assert_result(run("signoff", "--limits", contract, tmp_path / "out"), "PASS")


@pytest.mark.parametrize(("allowed", "verdict"), [("", "NOT TESTED"), ("in-memory", "PASS")])
def test_a_figure_from_tmpfs_stands_only_if_it_is_allowed(tmp_path, allowed, verdict):
    name, out = "nc4_parallel_io", tmp_path / "out"
    where, rest = SMALL[name]
    contract = one_clause(tmp_path, name, where, f"{rest.format('best')},{allowed}", ",allow")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        alone = launch(name, contract, out, "--dir", memory)
    assert alone.results[0]["details"]["filesystem"] == "tmpfs"
    assert assert_agreement(alone, contract, out) == [verdict]


@pytest.mark.parametrize(
    ("name", "flag", "value"),
    [
        ("nc4_parallel_io", "hint", "cb_nodes=1"),
        ("nc4_parallel_io", "per-rank", "1MiB"),
        ("nc4_parallel_io", "deflate", "1"),
        ("ocl_uncoalesced", "build-options", "-cl-mad-enable"),
    ],
)
def test_a_flag_that_a_clause_would_not_heed_is_refused(tmp_path, name, flag, value):
    arguments = ("--dry-run", f"--{flag}={value}", "--limits")
    refused = run(name, *arguments, small_clause(tmp_path, name))
    assert (refused.status, refused.stdout) == (1, "")
    assert f"--{flag} would change what" in refused.stderr
    heeded = run(name, *arguments, small_clause(tmp_path, name, more=f"{flag}={value}"))
    assert heeded.status == 0
    assert value in heeded.stdout


@pytest.mark.parametrize("flags", [[], ["--max-iterations=3"], ["--max-mb=1MiB"]])
def test_a_budget_that_moves_the_figure_is_shown_beside_the_verdict(tmp_path, flags):
    contract, out = small_clause(tmp_path, "pgas_gather"), tmp_path / "out"
    alone = launch("pgas_gather", contract, out, *flags)
    assert assert_agreement(alone, contract, out) == ["PASS"]
    labels = alone.records("verdict")[0]["labels"]
    assert [f"--{label}" for label in labels if label.startswith("max")] == flags


@pytest.mark.parametrize("name", MINIAPPS)
def test_each_label_that_a_readme_lists_can_be_forbidden(tmp_path, name):
    readme = (SOURCE / name / "README.md").read_text()
    table = readme.partition("| Label |")[2].partition("\n\n")[0]
    labels = re.findall(r"^\| `([a-z-]+)", table, re.MULTILINE)
    assert labels
    where, rest = SMALL[name]
    contract = one_clause(
        tmp_path, name, where, f"{rest.format('best')},{' '.join(labels)}", ",forbid"
    )
    finished = run(name, "--limits", contract, "--dry-run")
    assert (finished.status, finished.stderr) == (0, "")


@pytest.mark.parametrize(
    "clause",
    [
        "mpi_pingpong,size=8 pages=normal link=*,latency",
        "pgas_gather,op=gather target=remote method=packed plan=fresh pattern=dense size=8 link=*,latency",
    ],
)
@pytest.mark.parametrize(("ranks", "outcome"), [(2, "PASS"), (3, "INCOMPLETE")])
def test_a_rank_that_sits_out_is_owed_where_the_clause_counts_ranks(
    campaign, clause, ranks, outcome
):
    contract = campaign.folder / "limits.csv"
    header = "id,miniapp,where,metric,stat,op,limit,unit,ranks_per_node"
    contract.write_text(f"{header}\nALL,{clause},median,<=,100,s,{ranks}\n")
    flags = ("--limits", contract, "--samples=1", "--out", campaign.folder / "results")
    launch = run(clause.split(",")[0], *flags, ranks=ranks)
    for finished in (launch, campaign.signoff("--limits", contract)):
        assert_result(finished, outcome)
        assert ("labelled idle-ranks" in flowed(finished.stdout)) == (ranks == 3)


@pytest.mark.parametrize(
    ("clause", "one_way"),
    [
        ("mpi_pingpong,size=8 pages=normal", False),
        ("mpi_pingpong,size=8 pages=normal test=stream window=2", True),
        ("pgas_gather,op=gather target=remote method=packed plan=fresh pattern=dense size=8", True),
    ],
)
@pytest.mark.parametrize("nodes", [2, 3])
def test_so_is_one_that_receives_while_the_rest_of_its_node_send(campaign, clause, one_way, nodes):
    contract = campaign.folder / "limits.csv"
    header = "id,miniapp,where,metric,stat,op,limit,unit,ranks_per_node"
    contract.write_text(f"{header}\nALL,{clause},bandwidth,median,>=,1e-9,MB/s,2\n")
    flags = ("--limits", contract, "--samples=1", "--out", campaign.folder / "results")
    launch = run(clause.split(",")[0], *flags, ranks=2 * nodes, nodes=nodes)
    spared = one_way and nodes == 3
    for finished in (launch, campaign.signoff("--limits", contract)):
        assert_result(finished, "INCOMPLETE" if spared else "PASS")
        assert ("labelled idle-ranks" in flowed(finished.stdout)) == spared


@pytest.mark.parametrize(
    "clause",
    [
        "mpi_pingpong,size=8 pages=normal",
        "pgas_gather,op=gather target=remote method=packed plan=fresh pattern=dense size=8",
    ],
)
@pytest.mark.parametrize(("pairing", "outcome"), [("halves", "PASS"), ("neighbors", "INCOMPLETE")])
def test_ranks_that_stay_on_their_node_do_not_load_the_network(campaign, clause, pairing, outcome):
    contract = campaign.folder / "limits.csv"
    header = "id,miniapp,where,metric,stat,op,limit,unit,ranks_per_node"
    contract.write_text(f"{header}\nALL,{clause} pairing={pairing},latency,median,<=,100,s,3\n")
    flags = ("--limits", contract, "--samples=1", "--out", campaign.folder / "results")
    launch = run(clause.split(",")[0], *flags, ranks=6, nodes=2)
    for finished in (launch, campaign.signoff("--limits", contract)):
        assert_result(finished, outcome)


@pytest.mark.parametrize(("starting", "outcome"), [(2, "PASS"), (1, "INCOMPLETE")])
def test_two_halves_of_a_launch_make_no_whole_one(campaign, starting, outcome):
    contract = campaign.folder / "limits.csv"
    contract.write_text(
        "id,miniapp,where,metric,stat,op,limit,unit,ranks_per_node\n"
        "MEM,kokkos_umap,table=flat keys=far capacity=16Ki,rate,median,>=,1,1/s,2\n"
    )
    flags = ("--limits", contract, "--samples=1", "--out", campaign.folder / "results")
    command = command_line("kokkos_umap", *flags, ranks=2, env={"OMP_NUM_THREADS": 1})
    rank = "${OMPI_COMM_WORLD_LOCAL_RANK:-$MPI_LOCALRANKID}"
    at = command.index("env")
    command[at:at] = ["sh", "-c", f'[ {rank} -ge {starting} ] || exec "$@"', "sh"]
    for _ in range(2):
        finish(start(command))
    finished = campaign.signoff("--limits", contract)
    assert_result(finished, outcome)
    assert ("only 1 of 2 tasks left a file" in finished.stderr) == (starting == 1)
