"""The release's own files, beside those of later versions that declare more."""

import itertools
import json
import shutil
import tempfile
from pathlib import Path

import pytest

from acceptance.campaigns import HEADER, assert_result, flowed
from release.released import CONTRACTS, DATA, MINIAPPS, launch
from support.launch import run, run_json

# The released files of mpi_pingpong: two launches, each of one case on the six pairs of n0 to n3.
WHERE = "size=8 pages=normal pairing=all"
MEMORY = {"kind": "choice", "defaults": "host", "choices": ["host", "device"]}
RAILS = {"kind": "choice", "defaults": "first", "choices": ["first", "all"]}
SLOW = 1e5  # from under a millisecond to over the limit of a second


def net(where="", launches="", subjects="", metric="latency"):
    return f'NET,mpi_pingpong,"{WHERE} {where}",{metric},median,<=,1,s,{launches},{subjects}'


def axis(name, declared, value=None):
    """Each of these edits a run record and its results. This one declares an axis, first."""

    def edit(header, results):
        header["axes"] = {name: declared} | header["axes"]
        for result in results if value is not None else []:
            result["case"] = {name: value} | result["case"]

    return edit


def amended(section, name, **changes):
    def edit(header, _):
        header[section][name] |= changes

    return edit


def excluding(rule):
    return lambda header, _: header["exclusions"].append({"rule": rule, "reason": "it is so"})


def case(**values):
    def edit(_, results):
        for result in results:
            result["case"] |= values

    return edit


def key(section, name, value):
    """A new observed or subject key. `value` may be a function of the subject."""

    def edit(header, results):
        header[section].insert(0, name)
        for result in results:
            found = value(result["subject"]) if callable(value) else value
            result["case" if section == "observed" else "subject"][name] = found

    return edit


def slowed(factor=SLOW):
    def edit(_, results):
        for figures in (result["metrics"]["latency"] for result in results):
            for stat in figures.keys() - {"unit", "samples", "ops_per_sample"}:
                figures[stat] *= factor

    return edit


def jitter(header, results):
    """A new metric, declared before the others."""
    header["metrics"] = {"jitter": {"unit": "s", "better": "lower"}} | header["metrics"]
    for result in results:
        stats = dict.fromkeys(["median", "mean", "best", "worst"], 0.5)
        result["metrics"]["jitter"] = {"unit": "s", "samples": 10} | stats


def without_n3(header, results):
    header["hosts"].remove("n3")
    results[:] = [result for result in results if "n3" not in result["subject"].values()]


def hops(subject):
    return 3 if "n3" in subject.values() else 1


class Versions:
    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(DATA / "campaign", folder / "released")

    def write(self, name, *edits, miniapp="mpi_pingpong"):
        """The released launches of a miniapp as other runs, edited, in a folder of their own."""
        (self.folder / name).mkdir()
        for path in (DATA / "campaign").rglob(f"{miniapp}-*.jsonl"):
            header, *rest, end = map(json.loads, path.read_text().splitlines())
            results = [record for record in rest if record["record"] == "result"]
            for edit in edits:
                edit(header, results)
            run_id = {"run": f"{name}-{header['run']}"}
            lines = [json.dumps(record | run_id) + "\n" for record in (header, *results, end)]
            (self.folder / name / path.name).write_text("".join(lines))
        return name

    def in_each_order(self, clause, folders):
        (self.folder / "contract.csv").write_text(HEADER + clause + "\n")
        for order in itertools.permutations(folders):
            yield run_json("signoff", "--limits", "contract.csv", *order, cwd=self.folder)

    def under_each_naming(self, folders):
        """Files are read in order of name, so this reads the versions in each order."""
        for order in itertools.permutations(folders):
            links = Path(tempfile.mkdtemp(dir=self.folder))
            for number, folder in enumerate(order):
                (links / str(number)).symlink_to(self.folder / folder)
            yield run_json("signoff", "--limits", "contract.csv", links, cwd=self.folder)

    def verdict(self, clause, *folders):
        first, *others = self.in_each_order(clause, folders)
        assert first.stdout, first.stderr
        (verdict,) = first.records("verdict")
        for other in self.under_each_naming(folders):
            (same,) = other.records("verdict")
            assert [k for k in ("verdict", "measured", "matches") if same[k] != verdict[k]] == []
        for other in others:
            assert (other.status, other.records("verdict")) == (first.status, [verdict])
        assert (first.status == 0) == (verdict["verdict"] == "PASS")
        return verdict

    def ruling(self, clause, *folders):
        verdict = self.verdict(clause, *folders)
        return verdict["verdict"], verdict["matches"]

    def assert_refused(self, clause, folders, *causes):
        for finished in self.in_each_order(clause, folders):
            assert (finished.status, finished.stdout) == (1, "")
            assert [cause for cause in causes if cause not in finished.stderr] == []

    def comparison(self, before, after):
        baselines = [f"--baseline={folder}" for folder in before]
        finished = run("signoff", *baselines, *after, cwd=self.folder)
        assert_result(finished, "VERIFIED")
        return flowed(finished.stdout)


@pytest.fixture
def versions(tmp_path):
    return Versions(tmp_path)


@pytest.mark.parametrize("miniapp", MINIAPPS)
def test_the_released_contract_passes_on_files_from_both_sides_of_an_axis(versions, miniapp):
    versions.write("new", axis("colour", MEMORY, "host"), miniapp=miniapp)
    contract = ("--limits", CONTRACTS / "healthy.csv", "--hosts", "n[0-3]")
    alone, mixed = (
        run_json("signoff", *contract, *folders, cwd=versions.folder)
        for folders in (["released"], ["released", "new"])
    )
    assert mixed.status == 0
    for was, now in zip(alone.records("verdict"), mixed.records("verdict"), strict=True):
        copies = 2 if "colour" in now["worst_case"] else 1
        assert (now["matches"], now["measured"]) == (copies * was["matches"], was["measured"])
    assert any("colour" in verdict["worst_case"] for verdict in mixed.records("verdict"))


@pytest.mark.parametrize("miniapp", MINIAPPS)
def test_this_build_is_judged_together_with_the_release(versions, miniapp):
    """It fails if a miniapp's declarations have changed what a released clause means."""
    launch(miniapp, versions.folder, "--out", "today")
    finished = run("signoff", "released", "today", cwd=versions.folder)
    assert_result(finished, "VERIFIED")


@pytest.mark.parametrize("where", ["", "memory=host"])
def test_launches_from_before_an_axis_add_up_with_those_at_its_default(versions, where):
    folders = "released", versions.write("new", axis("memory", MEMORY, "host"))
    assert versions.ruling(net(where, launches=4, subjects=6), *folders) == ("PASS", 24)
    assert versions.ruling(net(where, launches=5), *folders) == ("NOT TESTED", 24)
    assert versions.ruling(net(where, subjects=7), *folders) == ("NOT TESTED", 24)


@pytest.mark.parametrize("where", ["", "memory=host"])
def test_a_miss_from_before_an_axis_still_fails(versions, where):
    versions.write("old", slowed())
    versions.write("new", axis("memory", MEMORY, "host"))
    assert versions.ruling(net(where), "new") == ("PASS", 12)
    assert versions.ruling(net(where), "old", "new") == ("FAIL", 24)


def test_an_old_file_never_answers_for_another_value_than_the_default(versions):
    versions.write("host", axis("memory", MEMORY, "host"))
    versions.write("device", axis("memory", MEMORY, "device"))
    assert versions.ruling(net("memory=device"), "released", "host") == ("NOT TESTED", 0)
    assert versions.ruling(net("memory=host,device"), "released", "host") == ("NOT TESTED", 24)
    assert versions.ruling(net("memory=device", 3), "released", "device") == ("NOT TESTED", 12)
    assert versions.ruling(net("memory=device", 2), "released", "device") == ("PASS", 12)
    assert versions.ruling(net("memory=host,device"), "released", "device") == ("PASS", 24)


def test_an_old_clause_is_not_about_the_new_values(versions):
    versions.write("device", axis("memory", MEMORY, "device"), slowed())
    assert versions.ruling(net(), "released", "device") == ("PASS", 12)
    assert versions.ruling(net(), "device") == ("NOT TESTED", 0)


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        (net("memory=host"), "memory"),
        (net("memory=device"), "memory"),
        (net("hops=1"), "hops"),
        (net(metric="jitter"), "jitter"),
        (net("test=burst"), "burst"),
    ],
)
def test_old_files_alone_cannot_say_what_a_newer_word_means(versions, clause, cause):
    versions.assert_refused(clause, ["released"], "line 2", cause)


def test_a_baseline_does_not_lend_its_declarations_to_a_clause(versions):
    versions.write("new", axis("memory", MEMORY, "host"))
    versions.assert_refused(net("memory=host"), ["released", "--baseline=new"], "memory")


def test_a_new_axis_with_no_default_is_absent_from_old_cases(versions):
    transfer = {"kind": "bytes", "defaults": ""}
    versions.write("unset", axis("transfer", transfer))
    versions.write("set", axis("transfer", transfer, 4096))
    assert versions.ruling(net(launches=4), "released", "unset", "set") == ("PASS", 24)
    assert versions.ruling(net("transfer=4KiB"), "released", "unset") == ("NOT TESTED", 0)
    assert versions.ruling(net("transfer=4KiB"), "released", "set") == ("PASS", 12)


@pytest.mark.parametrize(("rule", "value"), [("pairing=all", "first"), ("test=stream", None)])
def test_a_new_axis_has_its_default_only_where_it_applies(versions, rule, value):
    def last(header, _):
        header["axes"]["rails"] = header["axes"].pop("rails")

    versions.write("new", axis("rails", RAILS | {"only_if": rule}, value), last)
    verdict = versions.verdict(net(launches=4), "released", "new")
    assert (verdict["verdict"], verdict["worst_case"].get("rails")) == ("PASS", value)


def test_three_versions_are_judged_together(versions):
    versions.write("second", axis("memory", MEMORY, "host"))
    versions.write("third", axis("memory", MEMORY, "host"), axis("rails", RAILS, "first"))
    folders = "released", "second", "third"
    assert versions.ruling(net("memory=host rails=first", 6), *folders) == ("PASS", 36)
    assert versions.ruling(net("rails=all"), *folders) == ("NOT TESTED", 0)


def test_versions_of_which_neither_came_from_the_other_are_refused(versions):
    versions.write("one", axis("memory", MEMORY, "host"))
    versions.write("other", axis("rails", RAILS, "first"))
    versions.assert_refused(net(), ["released", "one", "other"], "axis memory", "axis rails")


def test_an_old_file_never_answers_for_a_new_choice(versions):
    burst = amended("axes", "test", choices=["pingpong", "burst", "stream", "duplex"])
    only_old = amended("axes", "window", only_if="test!=pingpong,burst")
    versions.write("usual", burst, only_old)
    versions.write("burst", burst, only_old, case(test="burst"))
    assert versions.ruling(net(launches=4), "released", "usual") == ("PASS", 24)
    assert versions.ruling(net("test=burst"), "released", "usual") == ("NOT TESTED", 0)
    assert versions.ruling(net("test=burst"), "released", "burst") == ("PASS", 12)


HOST = axis("memory", MEMORY, "host")
FAR = amended("axes", "pairing", choices=["halves", "neighbors", "all", "far"])


def several_defaults(rule):
    def edit(header, _):
        header["axes"]["span"] = {"kind": "count", "defaults": "1,2", "only_if": rule}

    return edit


# The cause, the edits that conflict with the release, and like ones that do not.
CONFLICTS = {
    "a changed default": (
        "pages defaults to",
        [amended("axes", "pages", defaults="normal")],
        [amended("axes", "pages", defaults="NORMAL, huge")],
    ),
    "a new choice among the defaults": (
        "pairing defaults to",
        [FAR, amended("axes", "pairing", defaults="halves,far")],
        [FAR],
    ),
    "a new axis with several defaults": (
        "span has several defaults",
        [FAR, several_defaults("pairing=all,far")],
        [FAR, several_defaults("pairing=far")],
    ),
    "an axis that leaves old cases": (
        "pages applies to different cases",
        [HOST, amended("axes", "pages", only_if="memory=device")],
        [HOST, amended("axes", "pages", only_if="memory=host")],
    ),
    "an axis that enters old cases": (
        "rounds applies to different cases",
        [FAR, amended("axes", "rounds", only_if="pairing=all,halves")],
        [FAR, amended("axes", "rounds", only_if="pairing=all,far")],
    ),
    "an exclusion of old cases": (
        "excludes 'memory=host pages=huge'",
        [HOST, excluding("memory=host pages=huge")],
        [HOST, excluding("memory=device pages=huge")],
    ),
    "an exclusion of old sizes": (
        "excludes 'size=8'",
        [FAR, excluding("size=8")],
        [FAR, excluding("size=8 pairing=far")],
    ),
    "a choice that is renamed": (
        "pairing=neighbors",
        [amended("axes", "pairing", choices=["halves", "all", "near"])],
        [amended("axes", "pairing", choices=["halves", "all", "near", "neighbors"])],
    ),
    "another unit for a bare number": (
        "size takes different kinds",
        [amended("axes", "size", bare_unit="MiB")],
        [amended("axes", "size", max=2**50)],
    ),
    "a metric that turns round": (
        "latency differs",
        [jitter, amended("metrics", "latency", better="higher")],
        [jitter, amended("metrics", "jitter", better="higher")],
    ),
    "an observed key that becomes an axis": (
        "observed key ranks",
        [axis("ranks", {"kind": "count"}), lambda header, _: header["observed"].remove("ranks")],
        [axis("threads", {"kind": "count"})],
    ),
}


@pytest.mark.parametrize("name", CONFLICTS)
def test_a_version_that_changes_what_a_clause_means_is_refused_with_the_cause(versions, name):
    cause, conflicting, harmless = CONFLICTS[name]
    versions.write("bad", *conflicting)
    versions.write("good", *harmless)
    versions.assert_refused(net(), ["released", "bad"], cause, "released/", "bad/")
    assert versions.ruling(net(launches=4), "released", "good") == ("PASS", 24)


def test_a_value_that_an_old_run_does_not_declare_is_not_replaced_by_the_default(versions):
    versions.write("odd", case(memory="device"))
    versions.write("new", HOST)
    versions.assert_refused(net(), ["odd", "new"], "odd/", "does not declare")


def test_an_old_metric_keeps_its_figures_beside_a_new_one(versions):
    versions.write("new", jitter, without_n3)
    assert (
        versions.verdict(net(), "released", "new")["measured"]
        == (versions.verdict(net(), "released")["measured"])
    )


def test_a_new_metric_is_owed_by_each_subject_that_only_old_files_show(versions):
    versions.write("all", jitter)
    versions.write("some", jitter, without_n3)
    assert versions.ruling(net(metric="jitter", launches=2), "released", "all") == ("PASS", 12)
    assert versions.ruling(net(metric="jitter", launches=3), "released", "all")[0] == "NOT TESTED"
    verdict = versions.verdict(net(metric="jitter"), "released", "some")
    assert verdict["verdict"] == "NOT TESTED"
    assert "n3: it has no jitter" in verdict["reason"]


@pytest.mark.parametrize(
    ("link", "verdict"), [("inter-node", "PASS"), ("inter-rack", "NOT TESTED")]
)
def test_only_a_result_that_the_clause_admits_excuses_an_old_file(versions, link, verdict):
    def between_n2_and_n3(_, results):
        for result in results:
            if {"n2", "n3"} < set(result["subject"].values()):
                result["case"]["link"] = link

    versions.write("new", jitter, between_n2_and_n3)
    found = versions.verdict(net("link=inter-node", metric="jitter"), "released", "new")
    assert found["verdict"] == verdict
    assert ("it has no jitter" in found["reason"]) == (verdict != "PASS")


def test_a_run_that_declares_a_metric_and_lacks_it_is_not_excused(versions):
    versions.write("all", jitter)
    versions.write("lacking", jitter, lambda _, results: results[0]["metrics"].pop("jitter"))
    assert versions.ruling(net(metric="jitter"), "released", "all", "lacking")[0] == "NOT TESTED"


NEW_KEYS = {
    "hops=1": key("observed", "hops", hops),
    "switch=leaf": key("subject", "switch", "leaf"),
}


@pytest.mark.parametrize("term", NEW_KEYS)
def test_a_new_key_neither_lowers_nor_raises_what_an_old_clause_counts(versions, term):
    folders = "released", versions.write("new", NEW_KEYS[term])
    assert versions.ruling(net(launches=4, subjects=6), *folders) == ("PASS", 24)
    assert versions.ruling(net(launches=5), *folders) == ("NOT TESTED", 24)
    assert versions.ruling(net(subjects=7), *folders) == ("NOT TESTED", 24)


@pytest.mark.parametrize("term", NEW_KEYS)
def test_an_old_file_never_answers_a_term_about_a_new_key(versions, term):
    folders = "released", versions.write("new", NEW_KEYS[term], without_n3)
    assert versions.ruling(net(f"{term} host=n[0-2]", launches=2), *folders) == ("PASS", 6)
    assert versions.ruling(net(f"{term} host=n[0-2]", launches=3), *folders) == ("NOT TESTED", 6)
    assert versions.ruling(net(term, launches=2), *folders) == ("NOT TESTED", 6)


@pytest.mark.parametrize("section", ["observed", "subject"])
def test_an_old_result_that_could_be_either_of_two_new_ones_adds_to_neither(versions, section):
    versions.write("first", key(section, "lane", 0))
    versions.write("second", key(section, "lane", 1))
    versions.write("old", slowed())
    folders = "released", "first", "second"
    subjects = 12 if section == "subject" else 6
    assert versions.ruling(net(launches=2, subjects=subjects), *folders) == ("PASS", 36)
    assert versions.ruling(net(launches=3), *folders) == ("NOT TESTED", 36)
    assert versions.ruling(net(subjects=subjects + 1), *folders) == ("NOT TESTED", 36)
    assert versions.ruling(net(), "old", "first", "second") == ("FAIL", 36)


def test_a_subject_counts_once_when_old_and_new_runs_differ_in_size(versions):
    versions.write("new", key("subject", "switch", "leaf"), case(ranks=8))
    assert versions.ruling(net(subjects=6), "released", "new") == ("PASS", 24)
    assert versions.ruling(net(subjects=7), "released", "new") == ("NOT TESTED", 24)


GROWTH = [HOST, jitter, *NEW_KEYS.values()]


@pytest.mark.parametrize("order", [1, -1])
def test_a_baseline_may_be_the_older_or_the_newer(versions, order):
    versions.write("old")
    versions.write("same", *GROWTH)
    versions.write("slow", *GROWTH, slowed())
    versions.write("device", axis("memory", MEMORY, "device"), slowed())
    for name, changes, cases in (("same", 0, 1), ("slow", 1, 1), ("device", 0, 0)):
        text = versions.comparison(*[["old"], [name]][::order])
        assert f"{changes} change" in text
        assert f"in {cases} case" in text
        assert ("only in the baseline" in text) == (cases == 0)


def test_a_subject_is_found_in_a_baseline_of_several_versions(versions):
    def one_slow_pair(header, results):
        slowed()(header, [r for r in results if {"n0", "n1"} <= set(r["subject"].values())])

    versions.write("old")
    versions.write("second", HOST)
    versions.write("new", *GROWTH, one_slow_pair)
    text = versions.comparison(["old", "second"], ["new"])
    assert "1 change beyond" in text
    assert "n0 -> n1" in text.partition("1 change beyond")[2]


@pytest.mark.skipif(shutil.which("gnuplot") is None, reason="needs gnuplot")
def test_old_and_new_sizes_are_drawn_as_one_curve(versions, campaign):
    versions.write("old")
    versions.write("host", HOST, case(size=64))
    versions.write("device", axis("memory", MEMORY, "device"), case(size=64))
    finished, page = campaign.page(results=["old", "host"])
    assert (finished.status, finished.stderr) == (0, "")
    assert "latency against size" in page.text
    assert "memory=host" in page.text
    assert "against size" not in campaign.page(results=["old", "device"])[1].text
