"""Result files as they turn up, and outputs that must not harm them."""

import shutil

import pytest

from acceptance.campaigns import HEADER, Page, assert_result, flowed, net, pair, suspect
from support.launch import finish, program, run, start

A = pair("a", "b")


def assert_refused(finished, *causes):
    assert (finished.status, finished.stdout) == (1, "")
    assert len(finished.stderr.splitlines()) == 1
    for cause in causes:
        assert cause in finished.stderr


def test_a_run_counts_once_however_often_it_is_given(campaign):
    path = campaign.launch(A)
    shutil.copy(path, path.with_name("copy.jsonl"))
    path.with_name("twice.jsonl").write_text(2 * path.read_text(), newline="\r\n")
    path.with_name("link.jsonl").symlink_to(path)
    assert campaign.verdict(net(), path, path, "results")["matches"] == 1
    assert campaign.verdict(net(launches=2))["verdict"] == "NOT TESTED"


@pytest.mark.parametrize("name", ["a-first.jsonl", "z-last.jsonl"])
def test_a_copy_taken_during_the_run_does_no_harm(campaign, name):
    path = campaign.launch(A, pair("c", "d"))
    path.with_name(name).write_text("".join(path.read_text().splitlines(keepends=True)[:2]))
    assert_result(campaign.signoff(clauses=[net(subjects=2)]), "PASS")


def test_an_edited_copy_is_refused(campaign):
    path = campaign.launch(pair("a", "b", 3))
    path.with_name("better.jsonl").write_text(path.read_text().replace("3e-06", "1e-06"))
    assert_refused(campaign.signoff(clauses=[net()]), "better.jsonl", path.name, "different")


def test_runs_may_be_interleaved_in_one_file(campaign):
    runs = [campaign.launch(A, into="parts").read_text().splitlines(keepends=True) for _ in "12"]
    (campaign.folder / "all.txt").write_text("".join(map("".join, zip(*runs))))
    assert_result(campaign.signoff(clauses=[net(launches=2)], results=["all.txt"]), "PASS")


def test_folders_are_searched_to_any_depth_and_through_links(campaign):
    campaign.launch(A, into="results/rack 1/day 2")
    campaign.launch(A, into="elsewhere")
    (campaign.folder / "results/linked").symlink_to("../elsewhere")
    (campaign.folder / "results/slurm-1.out").write_text("not results")
    assert_result(campaign.signoff(clauses=[net(launches=2)]), "PASS")


def test_a_file_cut_short_anywhere_is_incomplete_and_its_whole_lines_count(campaign):
    path = campaign.launch(A, pair("b", "a"))
    text = path.read_text()
    for length in range(0, len(text) - 2, 97):
        path.write_text(text[:length])
        finished = campaign.signoff(clauses=[net()])
        assert_result(finished, "INCOMPLETE")
        assert ("clauses: 1 pass" in finished.last_line) == (
            "\n" in text[: length + 1].partition("\n")[2]
        )


@pytest.mark.parametrize("line", ["garbage", "\0" * 99, "[1]", '{"record":"result","run":"x"}'])
def test_a_damaged_line_is_named_even_far_into_a_file(campaign, line):
    path = campaign.launch(*[A] * 2000)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:1900], line, *lines[1900:]]))
    finished = campaign.signoff(clauses=[net()])
    assert_result(finished, "INCOMPLETE")
    assert "line 1901" in flowed(finished.stdout)
    assert "2000 verified" in finished.last_line


def test_a_wrong_answer_stands_without_its_run_record(campaign):
    path = campaign.launch(A | {"status": "wrong"})
    path.write_text(path.read_text().partition("\n")[2])
    assert_result(campaign.signoff(), "WRONG")


def test_unknown_keys_and_records_are_ignored(campaign):
    campaign.launch(A | {"colour": [1, {}]}, {"record": "weather"}, future="yes")
    assert_result(campaign.signoff(clauses=[net()]), "PASS")


def test_a_newer_format_is_refused_by_name(campaign):
    campaign.launch(A)
    assert_refused(campaign.signoff(campaign.launch(A, format=2)), "run-0002.jsonl", "format 2")


def test_versions_with_different_defaults_are_not_judged_together(campaign):
    campaign.launch(A)
    campaign.launch(A, axes={"size": {"kind": "bytes", "defaults": "8,16"}})
    assert_refused(campaign.signoff(clauses=[net()]), "run-0001", "run-0002")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name result files"),
        (["results", "absent"], "cannot read absent"),
        (["results", "empty"], "no .jsonl file under empty"),
        (["results", "--baseline", "absent"], "cannot read absent"),
        (["results", "--limits", "absent"], "cannot read absent"),
        (["results", "--limits", "a", "--limits", "b"], "--limits"),
        (["results", "--hosts", "./absent"], "cannot read ./absent"),
        (["results", "--hosts", ","], "names no host"),
        (["results", "--hosts", "n[1-999999999]"], "more than 1000000 hosts"),
        (["results", "--format", "xml"], "table, csv, json"),
        (["results", "--limit", "x"], "--limit"),
    ],
)
def test_bad_usage_gets_one_message(campaign, arguments, cause):
    campaign.launch(A)
    (campaign.folder / "empty").mkdir()
    assert_refused(campaign.signoff(*arguments, results=[]), cause)


def test_a_mistake_in_a_clause_is_refused_with_its_line(campaign):
    campaign.launch(A)
    assert_refused(campaign.signoff(clauses=[net("sise=8")]), "line 2", "sise", "valid: size")


@pytest.mark.parametrize("flag", ["--html", "--exclude-file"])
@pytest.mark.parametrize(
    "target", ["results/run-0001.jsonl", "saved.txt", "contract.csv", "other.csv", "hosts", "link"]
)
def test_an_output_never_replaces_results_a_contract_or_the_hosts(campaign, flag, target):
    folder = campaign.folder
    shutil.copy(campaign.launch(A), folder / "saved.txt")
    for name in ("contract.csv", "other.csv"):
        (folder / name).write_text(HEADER + net() + "\n")
    (folder / "hosts").write_text("a\nb\n")
    (folder / "link").symlink_to("hosts")
    before = (folder / target).read_bytes()
    assert_refused(campaign.signoff(flag, target, "--hosts", "hosts", clauses=[net()]), target)
    assert (folder / target).read_bytes() == before


def test_an_earlier_report_and_exclude_file_are_replaced(campaign):
    campaign.launch(A)
    (campaign.folder / "exclude.txt").write_text("n1,n2\n")
    assert campaign.pulled(net()) == ""
    campaign.page(clauses=[net()])
    assert "Acceptance report: FAIL" in campaign.page(clauses=[net(limit=0.5)])[1].text


@pytest.mark.parametrize("flag", ["--html", "--exclude-file"])
def test_an_output_that_cannot_be_written_is_incomplete_but_hides_no_verdict(campaign, flag):
    campaign.launch(A)
    finished = campaign.signoff(flag, "absent/file", clauses=[net()])
    assert_result(finished, "INCOMPLETE")
    assert "cannot write to absent/file" in finished.stderr
    assert "clauses: 1 pass" in finished.last_line


def test_a_report_that_does_not_fit_leaves_no_part_behind(campaign):
    command = ["prlimit", "--fsize=4096", program("signoff"), "--html=page", campaign.launch(A)]
    assert_result(finish(start(command, cwd=campaign.folder)), "INCOMPLETE")
    assert (campaign.folder / "page").read_text() == ""


def test_a_full_disk_on_standard_output_is_not_a_pass(campaign):
    with open("/dev/full", "w") as full:
        finished = finish(start([program("signoff"), campaign.launch(A)], stdout=full))
    assert finished.status == 1
    assert "standard output" in finished.stderr


@pytest.mark.parametrize(("flag", "text"), [("--help", "--exclude-file"), ("--version", "commit")])
def test_help_and_version_need_no_results(flag, text):
    finished = run("signoff", flag)
    assert finished.status == 0
    assert text in finished.stdout


def test_folders_that_link_to_themselves_are_searched_once(campaign):
    campaign.launch(A)
    for name in ("latest", "current"):
        (campaign.folder / "results" / name).symlink_to(".")
    assert "from 1 file" in campaign.signoff(timeout=60).stdout


def test_text_that_looks_like_a_histogram_is_kept(campaign):
    notes = ['a":[1,2]', ":[3]"]
    for note in notes:
        path = campaign.launch(A | {"details": {"lengths": [1, 2.5, 1e-9], "n": [3]}}, note=note)
        path.write_text(path.read_text().replace(": ", ":").replace(", ", ","))
    finished, page = campaign.page()
    assert_result(finished, "VERIFIED")
    assert all(note in page.text for note in notes)


@pytest.mark.parametrize(
    "mistake", [["--hosts", "n[1-"], ["--limits", ""], ["--no-such-flag"], ["absent"]]
)
def test_an_earlier_pass_does_not_outlive_a_mistake_and_is_not_lost(campaign, mistake):
    campaign.launch(A)
    _, passed = campaign.page(clauses=[net()])
    for _ in range(2):
        finished = campaign.signoff(*mistake, "--html", "report.html")
        assert finished.status == 1
        page = Page((campaign.folder / "report.html").read_text())
        assert "Acceptance report: INCOMPLETE" in page.text
        assert finished.stderr.removeprefix("signoff: ").strip() in page.text
        assert (campaign.folder / "report.html.earlier").read_text() == passed.source


def test_a_mistake_leaves_a_page_that_is_no_report_alone(campaign):
    (campaign.folder / "index.html").write_text("<!DOCTYPE html>mine")
    assert_refused(campaign.signoff("--html", "index.html"), "cannot read")
    assert (campaign.folder / "index.html").read_text() == "<!DOCTYPE html>mine"


def test_its_own_records_may_be_kept_among_the_results(campaign):
    campaign.launch(A, suspect("node", "a"))
    (campaign.folder / "contract.csv").write_text(HEADER + net() + "\n")
    command = [program("signoff"), "--limits=contract.csv", "--format=json", "results"]
    for name in ("first", "second"):
        with (campaign.folder / f"results/{name}.jsonl").open("w") as output:
            assert finish(start(command, cwd=campaign.folder, stdout=output)).status == 0
    (campaign.folder / "results/never-started.jsonl").touch()
    assert_result(campaign.signoff(clauses=[net()]), "INCOMPLETE")


@pytest.mark.parametrize(
    ("name", "warned"),
    [
        ("day2.json", True),
        ("DAY2.JSONL", True),
        ("day2.tar.gz", True),
        ("settings.json", False),
    ],
)
def test_a_result_file_under_another_ending_is_pointed_out(campaign, name, warned):
    campaign.launch(pair("a", "b"))
    other = campaign.launch(pair("a", "b", 9)).rename(campaign.folder / "results" / name)
    if "day2.json" not in name.lower():
        other.write_text('{"colour": "red"}')
    finished = campaign.signoff(clauses=[net()])
    assert finished.status == 0
    assert (f"{name} was not read" in finished.stderr) == warned


@pytest.mark.parametrize(("kept", "warned"), [(slice(None), True), (slice(1, None), False)])
def test_a_run_in_a_job_s_log_is_pointed_out(campaign, kept, warned):
    lines = campaign.launch(pair("a", "b")).read_text().splitlines()[kept]
    (campaign.folder / "results/slurm-7.out").write_text(
        "\n".join([*["Job 7 starts on a, b"] * 1000, *lines])
    )
    assert ("slurm-7.out was not read" in campaign.signoff(clauses=[net()]).stderr) == warned


@pytest.mark.parametrize("target", ["elsewhere", "gone"])
def test_a_link_to_a_folder_that_is_gone_is_pointed_out(campaign, target):
    campaign.launch(pair("a", "b"))
    campaign.launch(pair("a", "b"), into="elsewhere")
    (campaign.folder / "results/day2").symlink_to(campaign.folder / target)
    assert ("day2 was not read" in campaign.signoff(clauses=[net()]).stderr) == (target == "gone")


@pytest.mark.parametrize(("run_id", "warned"), [("run-0001", False), ("other", True)])
def test_a_run_that_was_saved_only_as_csv_is_pointed_out(campaign, run_id, warned):
    path = campaign.launch(pair("a", "b")).with_suffix(".csv")
    path.write_text(f"run,miniapp,size\n{run_id},mpi_pingpong,8\n")
    assert (".csv was not read" in campaign.signoff(clauses=[net()]).stderr) == warned


def test_a_missing_file_after_another_is_named_as_missing(campaign):
    campaign.launch(pair("a", "b"))
    finished = campaign.signoff(results=["results", "typo"])
    assert (finished.status, finished.stdout) == (1, "")
    assert "cannot read typo: No such file" in finished.stderr


@pytest.mark.parametrize(
    ("words", "warned"),
    [("--baseline a c", False), ("b c --baseline a", False), ("--baseline a b c", True)],
)
def test_a_second_folder_after_the_baseline_is_pointed_out(campaign, words, warned):
    for folder in "abc":
        campaign.launch(pair("n1", "n2"), into=folder)
    finished = campaign.signoff(*words.split(), results=[], clauses=[net()])
    assert_result(finished, "PASS")
    assert ("'b' counts in this campaign" in finished.stderr) == warned


def test_a_table_of_hosts_may_repeat_its_header(campaign):
    campaign.launch(pair("n1", "n2"))
    (campaign.folder / "hosts.csv").write_text("Host,Rack\nn1,A\nHost,Rack\nn2,B\n")
    assert_result(campaign.signoff("--hosts=hosts.csv", clauses=[net()]), "PASS")
