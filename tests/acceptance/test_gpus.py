"""A GPU has one identity, whichever miniapp or version names it."""

import pytest

from acceptance.campaigns import (
    DECLARATIONS,
    FABRIC,
    Tree,
    all_pairs,
    assert_result,
    choice,
    device,
    flowed,
    gpu,
    net,
    pair,
    seen,
)
from acceptance.test_repairs import AFTER, BEFORE, judge, wrong

HOSTS = ["n10", "n11", "n12", "n13"]
BY_ADDRESS = {"subject": ["host", "device", "device_id", "device_uuid"]}
FROM_GPUS = {
    "axes": DECLARATIONS["mpi_pingpong"]["axes"] | {"memory": choice("host", "device")},
    "subject": ["host", "device_id", "peer", "peer_device_id", "rail"],
}


def address(number):
    return f"0000:{number}b:00.0"


def uuid(number):
    return f"{number:08}-1111-2222-3333-444444444444"


def card(host, number, gbs=100, on_node=4, **ids):
    """As it was seen, and its result."""
    sighting, result = seen(host, on_node=on_node), gpu(host, gbs)
    for fields in (sighting["device"], result["subject"]):
        fields |= {"device_id": address(number)} | ids
    return [sighting, result]


def fleet(is_slow, spell=address):
    cards = [(host, number) for host in HOSTS for number in range(4)]
    return [
        record
        for host, number in cards
        for record in card(
            host, number, 50 if is_slow(host, number) else 100, device_id=spell(number)
        )
    ]


def paths(is_slow):
    records = [record for record in fleet(is_slow) if record["record"] == "device"]
    for rail in range(4):
        for result in all_pairs(
            HOSTS, lambda a, b, r=rail: 1 + 4 * (is_slow(a, r) or is_slow(b, r))
        ):
            result["case"]["memory"] = "device"
            result["subject"] |= dict.fromkeys(["device_id", "peer_device_id"], address(rail))
            result["subject"]["rail"] = rail
            records.append(result)
    return records


@pytest.mark.parametrize("slow", [None, ("n12", 2)])
def test_a_gpu_that_fails_in_three_miniapps_is_named_once(campaign, slow):
    def is_slow(*part):
        return part == slow

    campaign.launch(*fleet(is_slow))
    campaign.launch(*fleet(is_slow, lambda number: address(number).upper()), miniapp="kokkos_umap")
    campaign.launch(*paths(is_slow), **FROM_GPUS)
    umap = device().replace("GPU,ocl_uncoalesced", "MAP,kokkos_umap")
    finished, page = campaign.page("--verbose", clauses=[device(), umap, net("memory=device")])
    assert_result(finished, "FAIL" if slow else "PASS")
    if slow:
        assert (
            f"GPUs to check: GPU 2 of n12 ({address(2)}): fails GPU (50.0 GB/s), fails MAP (50.0 GB/s),"
            " fails NET (with 3 of its 3 partners) RESULT"
        ) in flowed(finished.stdout)
    assert ('id="gpus"' in page.source) == bool(slow)


def test_a_gpu_that_is_slow_only_with_its_partners_pulls_no_node(campaign):
    campaign.launch(*paths(lambda *part: part == ("n11", 0)), **FROM_GPUS)
    assert campaign.pulled(net("memory=device")).strip() == ""
    last_line = campaign.signoff(clauses=[net("memory=device")]).last_line
    assert last_line.endswith(f"check: GPU 0 of n11 ({address(0)}))")


def test_a_gpu_has_no_number_while_others_of_its_node_are_unknown(campaign):
    campaign.launch(*card("n1", 2, gbs=50))
    assert f"GPU {address(2)} of n1:" in campaign.signoff(clauses=[device()]).stdout


@pytest.mark.parametrize(("on_node", "outcome"), [(4, "PASS"), (5, "INCOMPLETE")])
@pytest.mark.parametrize("where", ["", "device_id=*"])
def test_a_gpu_on_the_bus_that_no_rank_was_shown_is_owed(campaign, where, on_node, outcome):
    records = paths(lambda *_: False)
    for record in records[:4]:
        record["device"]["on_node"] = on_node
    campaign.launch(*records, **FROM_GPUS)
    assert_result(campaign.signoff(clauses=[net(f"memory=device {where}")]), outcome)


@pytest.mark.parametrize(("number", "ruling"), [(0, "PASS"), (1, "FAIL"), (2, "NOT TESTED")])
def test_a_clause_may_still_name_a_card_by_its_uuid(campaign, number, ruling):
    cards = [card("n1", n, gbs, 2, device_uuid=uuid(n)) for n, gbs in enumerate([100, 50])]
    campaign.launch(*cards[0], *cards[1], **BY_ADDRESS)
    assert campaign.verdict(device(f"device_id={uuid(number)}"))["verdict"] == ruling


def test_launches_by_uuid_and_by_address_add_up(campaign):
    campaign.launch(*(r for n in (0, 1) for r in card("n1", n, 100, 2, device_id=uuid(n))))
    now = [r for n in (0, 1) for r in card("n1", n, 100, 2, device_uuid=uuid(n))]
    campaign.launch(*now, **BY_ADDRESS)
    assert campaign.verdict(device(launches=2, subjects=2))["verdict"] == "PASS"
    assert campaign.verdict(device(launches=2, subjects=3))["verdict"] == "NOT TESTED"


@pytest.mark.parametrize(("second", "outcome"), [(1, "PASS"), (7, "INCOMPLETE")])
def test_a_new_card_in_a_slot_does_not_inherit_its_results(campaign, second, outcome):
    cards = [card("n1", n, 100, 2, device_uuid=uuid(n)) for n in (0, 1)]
    campaign.launch(*cards[0], *cards[1], **BY_ADDRESS)
    sighting, _ = card("n1", 1, 100, 2, device_uuid=uuid(second))
    campaign.launch(*cards[0], sighting, **BY_ADDRESS)
    assert_result(campaign.signoff(clauses=[device()]), outcome)


def test_uuids_that_are_made_from_addresses_join_no_cards_of_two_nodes(campaign):
    alike = "00000000-1b00-0000-0000-000000000000"
    for host in ("n1", "n2"):
        campaign.launch(*card(host, 1, 100, 1, device_uuid=alike), **BY_ADDRESS)
    assert_result(campaign.signoff(clauses=[device(subjects=2)]), "PASS")


@pytest.mark.parametrize(("name", "ruling"), [("gfx942", "PASS"), ("gfx94", "NOT TESTED")])
def test_a_clause_need_not_give_the_board_s_name(campaign, name, ruling):
    campaign.launch(gpu("n1", name="gfx942 (AMD Instinct MI300X)"))
    assert campaign.verdict(device(f"device={name}"))["verdict"] == ruling


@pytest.mark.parametrize(("allow", "outcome"), [("host-memory", "PASS"), ("", "INCOMPLETE")])
def test_a_copy_within_the_host_s_memory_is_no_figure_for_a_link(campaign, allow, outcome):
    campaign.launch(gpu("n1", labels=["host-memory"]))
    assert_result(campaign.signoff(clauses=[f"{device()},{allow}"], columns=",allow"), outcome)


@pytest.mark.parametrize(("rails", "outcome"), [(4, "PASS"), (3, "INCOMPLETE")])
def test_a_gpu_that_only_another_miniapp_saw_is_owed(campaign, rails, outcome):
    campaign.launch(*fleet(lambda *_: False))
    shown = []
    for record in paths(lambda *_: False):
        fields = record.get("device") or record["subject"]
        fields.pop("on_node", None)
        shown += [record] * (fields["device_id"] in map(address, range(rails)))
    campaign.launch(*shown, **FROM_GPUS)
    assert_result(campaign.signoff(clauses=[net("memory=device")]), outcome)


@pytest.mark.parametrize(
    ("where", "ruling"),
    [
        (f"device_id={address(2)}", "PASS"),
        (f"host=n1 device_id={address(3).upper()}", "PASS"),
        (f"device_id={address(0)}", "FAIL"),
        (f"device_id={address(1)}", "FAIL"),
    ],
)
def test_a_clause_s_gpu_may_be_at_either_end(campaign, where, ruling):
    records = [pair("n0", "n1", us) for us in (9, 1)]
    for result, gpus in zip(records, [(0, 1), (2, 3)], strict=True):
        result["case"]["memory"] = "device"
        result["subject"] |= {"device_id": address(gpus[0]), "peer_device_id": address(gpus[1])}
    campaign.launch(*records, **FROM_GPUS)
    assert campaign.verdict(net(f"memory=device {where}"))["verdict"] == ruling
    links = campaign.signoff(clauses=[net("memory=device")]).stdout
    assert f"n0 - n1: fails NET between GPUs {address(0)} and {address(1)}" in links


@pytest.mark.parametrize(("on_bus", "outcome"), [(4, "PASS"), (3, "INCOMPLETE")])
def test_a_gpu_that_another_miniapp_saw_leave_the_bus_is_owed(campaign, on_bus, outcome):
    campaign.launch(*(record for n in range(4) for record in card("n1", n)))
    shown = [record for n in range(3) for record in card("n1", n, on_node=on_bus)]
    campaign.launch(*shown, miniapp="kokkos_umap")
    assert_result(campaign.signoff(clauses=[device()]), outcome)


@pytest.mark.parametrize(("newcomer", "ruling"), [(9, "PASS"), (3, "NOT TESTED")])
def test_a_card_that_moved_to_another_clause_s_node_is_missed_where_it_was(
    campaign, newcomer, ruling
):
    for host, numbers in [("n2", (2, 3)), ("n1", (0, newcomer))]:
        cards = [card(host, slot, 100, 2, device_uuid=uuid(n)) for slot, n in enumerate(numbers)]
        campaign.launch(*(record for one in cards for record in one), **BY_ADDRESS)
    assert campaign.verdict(device("host=n1"))["verdict"] == "PASS"
    assert campaign.verdict(device("host=n2"))["verdict"] == ruling


@pytest.mark.parametrize(("left", "warned"), [(2, False), (1, True)])
def test_a_card_that_a_repair_took_off_the_bus_is_pointed_out(campaign, left, warned):
    campaign.launch(*card("n2", 0, on_node=2), **BEFORE)
    campaign.launch(
        *(r for number in range(left) for r in card("n2", number, on_node=left)), **AFTER
    )
    finished = judge(campaign, device())
    assert_result(finished, "PASS")
    assert ("a repair has left fewer cards on n2" in finished.stderr) == warned


@pytest.mark.parametrize(("followed", "outcome"), [(True, "PASS"), (False, "INCOMPLETE")])
def test_a_card_that_sent_wrong_data_is_owed_in_its_new_node(campaign, followed, outcome):
    def path(host, peer):
        result = pair(host, peer)
        result["case"]["memory"] = "device"
        result["subject"] |= dict.fromkeys(["device_id", "peer_device_id"], address(0))
        return result

    campaign.launch(wrong(path("n1", "n3")), **FROM_GPUS, **BEFORE)
    for cards, time in [((1, 2), BEFORE), ((2, 1), AFTER)]:
        for host, number in zip(("n1", "n2"), cards, strict=True):
            campaign.launch(
                *card(host, 0, on_node=1, device_uuid=uuid(number)), **BY_ADDRESS, **time
            )
    campaign.launch(path("n1", "n3"), *[path("n2", "n3")] * followed, **FROM_GPUS, **AFTER)
    finished = judge(campaign, device("host=n[1-2]"), repairs="n[1-2] 2026-01-01T10:00Z swap\n")
    assert_result(finished, outcome)


def between_cards(campaign, cards, when, **rest):
    """One launch from n1 to n2, with a rank on each for each of these two numbers."""
    results = [pair("n1", "n2", **rest) for _ in cards]
    for result, (own, other) in zip(results, cards, strict=True):
        result["case"]["memory"] = "device"
        result["subject"] |= {"device_id": address(own), "peer_device_id": address(other)}
        if result["status"] == "skipped":
            result["metrics"] = {}
    campaign.launch(*results, ranks=2 * len(cards), ranks_per_node=len(cards), **FROM_GPUS | when)


@pytest.mark.parametrize(
    ("retests", "outcome"), [([[(0, 0), (1, 1)]], "PASS"), ([[(0, 0)], [(1, 1)]], "INCOMPLETE")]
)
def test_pairs_of_cards_that_were_skipped_are_owed_at_once(campaign, retests, outcome):
    between_cards(campaign, [(0, 0), (1, 1)], BEFORE, status="skipped", reason="no memory")
    for cards in retests:
        between_cards(campaign, cards, AFTER)
    assert_result(judge(campaign, net("memory=device")), outcome)


@pytest.mark.parametrize(("labels", "outcome"), [(["shared-device"], "PASS"), ([], "INCOMPLETE")])
def test_a_pair_that_only_a_missing_card_made_is_not_owed(campaign, labels, outcome):
    between_cards(campaign, [(0, 0), (0, 1)], BEFORE, labels=labels)
    between_cards(campaign, [(0, 0), (1, 1)], AFTER)
    assert_result(judge(campaign, net("memory=device")), outcome)


def within_node(campaign, cards, direction, when, us=1):
    result = pair("n1", "n1", us)
    result["case"] |= {"memory": "device", "direction": direction}
    result["subject"] |= {"device_id": address(cards[0]), "peer_device_id": address(cards[1])}
    axes = FROM_GPUS["axes"] | {"direction": choice("forward", "reverse")}
    campaign.launch(result, ranks=2, ranks_per_node=2, **FROM_GPUS | {"axes": axes} | when)


@pytest.mark.parametrize(("cards", "outcome"), [((0, 1), "PASS"), ((1, 0), "INCOMPLETE")])
def test_a_node_s_cards_are_retested_in_the_same_direction(campaign, cards, outcome):
    within_node(campaign, (0, 1), "forward", BEFORE)
    within_node(campaign, cards, "forward", AFTER)
    clause = net("memory=device link=intra-node")
    assert_result(judge(campaign, clause, repairs="n1 2026-01-01T10:00Z"), outcome)


@pytest.mark.parametrize(("cards", "outcome"), [((1, 0), "PASS"), ((0, 1), "INCOMPLETE")])
def test_both_directions_go_both_ways_between_them(campaign, cards, outcome):
    within_node(campaign, (0, 1), "forward", {})
    within_node(campaign, cards, "reverse", {})
    where = '"memory=device link=intra-node direction=forward,reverse"'
    assert_result(campaign.signoff(clauses=[net(where)]), outcome)


@pytest.mark.parametrize(("back", "outcome"), [(3, "PASS"), (1, "INCOMPLETE")])
def test_each_way_between_them_has_its_launches(campaign, back, outcome):
    for launch in range(3):
        within_node(campaign, (0, 1), "forward", {})
        within_node(campaign, (1, 0) if launch < back else (0, 1), "reverse", {})
    where = '"memory=device link=intra-node direction=forward,reverse"'
    assert_result(campaign.signoff(clauses=[net(where, launches=3)]), outcome)


@pytest.mark.parametrize("peer_card", [0, 1])
def test_a_host_that_never_used_a_named_card_is_pointed_out(campaign, peer_card):
    result = pair("n1", "n2")
    result["case"]["memory"] = "device"
    result["subject"] |= {"device_id": address(0), "peer_device_id": address(peer_card)}
    campaign.launch(result, ranks=2, ranks_per_node=1, **FROM_GPUS)
    finished = campaign.signoff(clauses=[net(f"memory=device device_id={address(0)}")])
    assert_result(finished, "PASS")
    assert ("only the partners of n2" in finished.stderr) == (peer_card == 1)


def among(campaign, hosts, numbers, pairing, **axes):
    """One launch on those hosts, with a rank on each for each of those cards."""
    results = []
    for rail, number in enumerate(numbers):
        for result in Tree({"top/N": 4}).results(lambda *_: False, pairing):
            subject = result["subject"]
            if {subject["host"], subject["peer"]} <= set(hosts):
                result["case"] |= {"memory": "device"} | axes
                subject |= dict.fromkeys(["device_id", "peer_device_id"], address(number))
                results.append(result | {"subject": subject | {"rail": rail}})
    declared = FABRIC["axes"] | FROM_GPUS["axes"]
    declared |= {name: choice(value) for name, value in axes.items()}
    header = {"axes": declared, "subject": [*FABRIC["subject"], "device_id", "peer_device_id"]}
    ranks = {"ranks": len(hosts) * len(numbers), "ranks_per_node": len(numbers)}
    campaign.launch(*results, **FABRIC | header | ranks)


@pytest.mark.parametrize(("pairing", "axes"), [("far", {}), ("all", {}), ("all", {"rounds": "1"})])
@pytest.mark.parametrize(("large", "outcome"), [(True, "PASS"), (False, "INCOMPLETE")])
def test_a_small_run_does_not_clear_a_card_that_the_large_one_left_out(
    campaign, pairing, axes, large, outcome
):
    everyone = ["n0", "n1", "n2", "n3"]
    among(campaign, everyone, [0], pairing, **axes)
    for hosts in [everyone] if large else [["n0", "n2"], ["n1", "n3"]]:
        among(campaign, hosts, [1], pairing, **axes)
    clause = f"NET,mpi_pingpong,memory=device pairing={pairing},bandwidth,median,>=,9,GB/s,,"
    finished = campaign.signoff(clauses=[clause])
    assert_result(finished, outcome)
    assert (f"the card {address(1)} of n0 ran among 2" in flowed(finished.stdout)) != large


@pytest.mark.parametrize(("left", "outcome"), [([0, 1], "PASS"), ([0], "INCOMPLETE")])
def test_a_repair_of_another_node_does_not_excuse_a_lost_card(campaign, left, outcome):
    for when, of_n4 in [(BEFORE, [0, 1]), (AFTER, left)]:
        records = []
        for host, peer in [("n1", "n2"), ("n3", "n4")]:
            theirs = of_n4 if peer == "n4" else [0, 1]
            records += [card(host, number)[0] for number in range(2)]
            records += [card(peer, number)[0] for number in theirs]
            for rank in range(2):
                result = pair(host, peer)
                result["case"]["memory"] = "device"
                ends = {"device_id": rank, "peer_device_id": theirs[rank % len(theirs)]}
                result["subject"] |= {key: address(number) for key, number in ends.items()}
                records.append(result)
        for record in records:
            record.get("device", {}).pop("on_node", None)
        campaign.launch(*records, ranks=8, ranks_per_node=2, **FROM_GPUS | when)
    assert_result(judge(campaign, net("memory=device")), outcome)


@pytest.mark.parametrize(
    ("us", "order", "outcome"),
    [(5, [0, 1], "PASS"), (1, [1, 0], "PASS"), (5, [1, 0], "INCOMPLETE")],
)
def test_a_card_that_missed_is_retested_with_its_nic(campaign, us, order, outcome):
    for when, cards, figure in [(BEFORE, [0, 1], us), (AFTER, order, 1)]:
        results = [pair("n1", "n2", figure) for _ in cards]
        for rank, (result, number) in enumerate(zip(results, cards, strict=True)):
            result["case"]["memory"] = "device"
            result["subject"] |= dict.fromkeys(["device_id", "peer_device_id"], address(number))
            result["details"] = dict.fromkeys(["nic", "peer_nic"], f"mlx5_{rank}")
        campaign.launch(*results, ranks=4, ranks_per_node=2, **FROM_GPUS | when)
    assert_result(judge(campaign, net("memory=device")), outcome)


@pytest.mark.parametrize("both_ways", [False, True])
def test_a_card_that_never_sent_within_its_node_is_pointed_out(campaign, both_ways):
    for cards in [(0, 1), (1, 0)][: 1 + both_ways]:
        within_node(campaign, cards, "forward", {})
    finished = campaign.signoff(clauses=[net("memory=device link=intra-node")])
    assert_result(finished, "PASS")
    assert ("some cards of n1 only received" in finished.stderr) != both_ways


@pytest.mark.parametrize(("us", "outcome"), [(1, "PASS"), (5, "FAIL")])
def test_one_way_between_two_cards_does_not_outvote_the_other(campaign, us, outcome):
    within_node(campaign, (1, 0), "forward", {}, us)
    for _ in range(2):
        within_node(campaign, (0, 1), "forward", {})
    assert_result(campaign.signoff(clauses=[net("memory=device link=intra-node")]), outcome)
