"""The HTML report."""

import hashlib
import re
import shutil
from xml.etree import ElementTree

import pytest

from acceptance.campaigns import (
    FABRIC,
    HEADER,
    Page,
    Tree,
    all_pairs,
    assert_result,
    device,
    gpu,
    net,
    pair,
    storage,
)

needs_gnuplot = pytest.mark.skipif(not shutil.which("gnuplot"), reason="needs gnuplot")
HOSTS = ["n1", "n2", "n3", "n4"]
LIMIT_RED = "rgb(192,  38,  45)"


def fill(campaign, hosts=HOSTS, **header):
    """The last host is slow."""
    for size in (0, 8, 4096):
        pairs = all_pairs(hosts, lambda _, b: 3 if b == hosts[-1] else 1, size=size)
        campaign.launch(*pairs, **header)


def plots(page):
    """Each plot's SVG, by title."""
    return dict(re.findall(r"<figcaption><b>(.*?)</b>.*?(<svg.*?</svg>)", page.source, re.DOTALL))


def test_the_page_has_what_both_sides_sign_for(campaign):
    fill(campaign, software={"mpi": "MPICH 4.0.2"}, note="second attempt")
    finished, page = campaign.page("--hosts", "n[1-4]", clauses=[net()])
    assert_result(finished, "FAIL")
    assert "NET FAIL mpi_pingpong: median latency <= 2 us 3.00 us -50.0%" in page.text
    assert "n4 fails NET (with 3 of its 3 partners)" in page.text
    for text in ("MPICH 4.0.2", "second attempt", "For the customer", "For the vendor"):
        assert text in page.text


@pytest.mark.parametrize("length", [119, 120, 127, 128, 183, 184, 5000])
def test_the_checksum_is_the_sha256_of_the_contract_as_saved(campaign, length):
    campaign.launch(pair("a", "b"))
    contract = (HEADER + net() + "\n#é").encode().ljust(length, b"x")
    (campaign.folder / "contract.csv").write_bytes(contract)
    assert hashlib.sha256(contract).hexdigest() in campaign.page("--limits=contract.csv")[1].text


def test_the_page_says_why_it_is_incomplete(campaign):
    campaign.launch(gpu("a"), end=False)
    page = campaign.page("--hosts", "a,b", clauses=[device(), net()])[1]
    for text in (
        "report: INCOMPLETE",
        "no end record",
        "tested: b",
        "no results from mpi_pingpong",
    ):
        assert text in page.text


@needs_gnuplot
def test_a_clause_gets_a_curve_a_distribution_and_a_heat_map(campaign):
    fill(campaign)
    drawn = plots(campaign.page(clauses=[net()])[1])
    assert LIMIT_RED in drawn["NET: median latency against size"]
    assert LIMIT_RED in drawn["NET: median latency of 6 subjects"]
    assert all(f">{host}<" in drawn["NET: median latency of each pair"] for host in HOSTS)


@needs_gnuplot
def test_with_no_contract_it_plots_and_offers_nothing_to_sign(campaign):
    fill(campaign)
    finished, page = campaign.page()
    assert_result(finished, "VERIFIED")
    assert len(plots(page)) == 4
    assert LIMIT_RED not in page.source
    assert "Signatures" not in page.text


@needs_gnuplot
@pytest.mark.parametrize("limit", [0, 1, 1e9])
def test_equal_figures_and_distant_limits_can_be_drawn(campaign, limit):
    for size in (8, 16):
        campaign.launch(*all_pairs(HOSTS, lambda *_: 1, size=size))
    finished, page = campaign.page(clauses=[net(limit=limit)])
    assert finished.stderr == ""
    assert len(plots(page)) == 3


@needs_gnuplot
def test_the_page_needs_no_other_file(campaign):
    fill(campaign)
    page = campaign.page(clauses=[net()])[1]
    assert not {"script", "link", "img", "iframe"} & set(page.tags)
    for name, value in page.attributes:
        assert not name.endswith(("href", "src")) or value.startswith(("#", "data:"))


@needs_gnuplot
def test_names_notes_and_ids_stay_text(campaign):
    hosts = ["<u>a&b</u>", "`echo x`", 'it\'s_"x"^2', "{{id}}~~0~~"]
    note, name = "</dd><script>1</script>", "<em>@x</em>"
    fill(campaign, hosts, note=note, software={"<s>": "<q>"})
    finished, page = campaign.page(clauses=[net().replace("NET", name)])
    assert finished.stderr == ""
    assert not {"u", "script", "em", "s", "q"} & set(page.tags)
    for text in (*hosts, note, name):
        assert text in page.text
    (heat_map,) = (svg for title, svg in plots(page).items() if "each pair" in title)
    assert set(hosts) <= {text.strip() for text in ElementTree.fromstring(heat_map).itertext()}


@needs_gnuplot
def test_a_large_fabric_is_drawn_in_blocks(campaign):
    campaign.launch(*all_pairs([f"n{number:03}" for number in range(120)], lambda *_: 1))
    page = campaign.page(clauses=[net()])[1]
    assert "the worst among 3 hosts a side" in page.text
    assert len(page.source) < 1e6


@pytest.mark.parametrize("gnuplot", [None, "#!/bin/sh\necho no svg terminal >&2; exit 1\n"])
def test_without_a_working_gnuplot_the_tables_remain(campaign, gnuplot):
    fill(campaign)
    if gnuplot:
        (campaign.folder / "gnuplot").write_text(gnuplot)
        (campaign.folder / "gnuplot").chmod(0o755)
    finished, page = campaign.page(clauses=[net(limit=5)], env={"PATH": campaign.folder})
    assert_result(finished, "PASS")
    assert "svg" not in page.tags
    assert "NET PASS" in page.text
    cause = "no svg terminal" if gnuplot else "cannot run gnuplot"
    assert cause in page.text
    assert cause in finished.stderr


def test_the_top_of_the_page_says_it_in_plain_words(campaign):
    fill(campaign)
    campaign.launch(*map(gpu, HOSTS))
    source = campaign.page(clauses=[net(), device(), storage()])[1].source
    top = Page(source[: source.index("<dt>Contract")]).text
    for words in (
        "Failed NET (the network: latency): n1 to n4 gave 3.00 us, and the contract asks for at most 2 us.",
        "Not tested IO (storage: write bandwidth): it has no figure.",
        "Passed On the memory of GPUs or other devices: GPU.",
        "Repair or replace Node n4: fails NET",
    ):
        assert words in top


def test_every_label_is_explained_where_it_stands(campaign):
    campaign.launch(gpu("a"))
    reason = campaign.verdict(device() + ",none", columns=",forbid")["reason"]
    labels = reason.split(" is not one of ")[1].split(", ")
    campaign.launch(gpu("a", labels=labels))
    page = campaign.page(
        clauses=[device() + ',"in-memory,host-memory,idle-nodes,not-mounted,same-device,one-rail"'],
        columns=",allow",
    )[1]
    assert "in-memory" in labels
    assert [label for label in labels if page.text.count(f" {label}: ") != 2] == []
    assert "not known to this version" not in page.text


@needs_gnuplot
@pytest.mark.parametrize(("limit", "red"), [(4.99, 0), (5.01, 8), (10.01, 12)])
def test_a_heat_map_is_red_only_past_the_limit_and_in_order_of_switch(campaign, limit, red):
    tree = Tree({"top/A": 2, "top/B": 2})
    campaign.launch(*tree.results(tree.crosses("A")), **FABRIC)
    clause = f"NET,mpi_pingpong,,bandwidth,median,>=,{limit},GB/s,,"
    page = campaign.page("--hosts", "b0,a1,b1,a0", clauses=[clause])[1]
    svg = plots(page)["NET: median bandwidth of each pair"]
    assert re.findall(r">([ab]\d|[AB])<", svg) == [*["a0", "a1", "b0", "b1"] * 2, "A", "B"]
    cells = re.findall(r"<polygon fill = 'rgb\( *(\d+), *\d+, *(\d+)\)'", svg)[:12]
    assert sum(int(r) > int(b) for r, b in cells) == red
