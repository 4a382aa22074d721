"""The ruling's four questions, each with campaigns that differ only in the answer."""

import datetime

import pytest

from acceptance.campaigns import (
    DECLARATIONS,
    RATE,
    Road,
    all_pairs,
    device,
    disk,
    gpu,
    net,
    pair,
    seen,
    statistics,
    storage,
    task_of,
)

A = pair("a", "b")
SKIPPED = {"status": "skipped", "reason": "it did not answer"}
HOSTS = [f"n{number}" for number in range(1, 17)]
PAIRINGS = {
    "axes": DECLARATIONS["mpi_pingpong"]["axes"]
    | {"pairing": {"kind": "choice", "defaults": "all", "choices": ["all"]}}
}
AGGREGATE = "ALL,mpi_pingpong,{},aggregate_bandwidth,mean,>=,2,GB/s,,"
TWO_CLOCKS = {"metrics": {"bandwidth": RATE, "wall_bandwidth": RATE}}


def tournament(hosts):
    pairs = all_pairs(hosts, lambda *_: 1)
    return [*(one | {"case": one["case"] | {"pairing": "all"}} for one in pairs), PAIRINGS]


def one_node_runs(speeds, **details):
    return [
        [disk(gbs, nodes=1, details=details), {"hosts": [host]}]
        for host, gbs in zip(HOSTS, speeds, strict=False)
    ]


def of_cluster(name):
    return {"environment": {"SLURM_CLUSTER_NAME": name}}


def timed(event, wall, size=2**31):
    metrics = {"bandwidth": event, "wall_bandwidth": wall}
    figures = {
        name: statistics(gbs * 1e9, "B/s", ops_per_sample=8) for name, gbs in metrics.items()
    }
    return [gpu("a", size=size) | {"metrics": figures}, TWO_CLOCKS]


def at_hours(*hours, lasting=0, host="a"):
    def time(hour):
        moment = datetime.datetime(2026, 1, 31) + datetime.timedelta(hours=hour)
        return f"{moment.isoformat()}Z"

    return [[gpu(host), {"started": time(h), "end": {"ended": time(h + lasting)}}] for h in hours]


def together(*pairs):
    metrics = {"metrics": {"aggregate_bandwidth": statistics(len(pairs) * 1e9, "B/s")}}
    return [*(pair(*ends) | metrics for ends in pairs), {"metrics": {"aggregate_bandwidth": RATE}}]


def loaded(ranks, us, *pairs, stated=True):
    """A run with this many ranks on each node, which the first release did not state."""
    results = [pair(*ends, us) for ends in pairs]
    for one in results:
        one["case"]["ranks"] = 2 * ranks * len(pairs)
    header = {"ranks": 2 * ranks * len(pairs)} | ({"ranks_per_node": ranks} if stated else {})
    return [*results, header]


def showing(*numbers):
    return [record for n in numbers for record in (seen("a", n), gpu("a", number=n))]


def soak_on(hosts, hours):
    return [[disk(nodes=2), header | {"hosts": list(hosts)}] for _, header in at_hours(*hours)]


def launches_of(*speeds):
    return [[gpu("a", gbs)] for gbs in speeds]


def in_step(step, *hosts, nodes="a,b"):
    return [
        [gpu(host), {"environment": task_of(step, task) | {"SLURM_STEP_NODELIST": nodes}}]
        for task, host in enumerate(hosts)
    ]


def card(host, device_id, name="H100"):
    return [gpu(host) | {"subject": {"host": host, "device": name, "device_id": device_id}}]


def cpu(host):
    return [gpu(host, number=9, name="EPYC") | {"case": {"size": 8, "device_type": "cpu"}}]


def kokkos(backend, host):
    subject = gpu(host)["subject"] if backend == "Cuda" else {"host": host}
    declared = DECLARATIONS["ocl_uncoalesced"] | {"miniapp": "kokkos_umap", "observed": ["backend"]}
    return [gpu(host) | {"case": {"size": 8, "backend": backend}, "subject": subject}, declared]


def clients(*groups):
    return [[disk(), {"hosts": list(hosts)}] for hosts in groups]


def board(name, *numbers, on_node=None):
    """One launch on a, which is shown these cards."""
    ids = [{"device_id": UUID.format(n)} for n in numbers]
    shown = [seen("a", name=name, on_node=on_node or len(numbers), **one) for one in ids]
    return [*shown, *(card("a", one["device_id"], name)[0] for one in ids)]


def one_of_two(host, number):
    card_id = UUID.format(number)
    return [seen(host, on_node=2, device_id=card_id), *card(host, card_id)]


def written(host, path="/scratch", **details):
    return [disk(nodes=1, details=details) | {"subject": {"path": path}}, {"hosts": [host]}]


def streamed(host, peer, direction):
    kind = {"kind": "choice", "defaults": "forward", "choices": ["forward", "reverse"]}
    one = pair(host, peer)
    one["case"]["direction"] = direction
    return [one, {"axes": DECLARATIONS["mpi_pingpong"]["axes"] | {"direction": kind}}]


BOTH_WAYS = net('"direction=forward,reverse"')
UUID = "5f0c1a2b-0000-4000-8000-00000000000{}"

OWED = {
    "a node that stops leaving files": Road(
        [device()],
        [*in_step(0, "a", "b"), *in_step(1, "a"), *in_step(2, "b", nodes="b")],
        [*in_step(0, "a", "b"), *in_step(1, "a")],
        "INCOMPLETE",
        "b was in the srun step of",
    ),
    "a GPU that an OpenCL CPU would stand in for": Road(
        [device(subjects=2)],
        [[gpu("a")], [gpu("b")], cpu("b")],
        [[gpu("a")], cpu("b")],
        "INCOMPLETE",
        "it needs 2 subjects, and has 1",
    ),
    "a GPU that a Kokkos CPU run would stand in for": Road(
        [device(subjects=2).replace("ocl_uncoalesced", "kokkos_umap")],
        [kokkos("OpenMP", "a"), kokkos("OpenMP", "b")],
        [kokkos("Cuda", "a"), kokkos("OpenMP", "b")],
        "INCOMPLETE",
        "it needs 2 subjects, and has 1",
    ),
    "a card that counts under two names": Road(
        [device(subjects=2)],
        [card("a", "0000:17:00.0"), card("b", "0000:17:00.0")],
        [card("a", "0000:17:00.0"), card("a", "0000:17:00.0", "NVIDIA H100")],
        "INCOMPLETE",
        "it needs 2 subjects, and has 1",
    ),
    "a card that counts in two nodes": Road(
        [device(subjects=2)],
        [card("a", UUID.format(1)), card("b", UUID.format(2))],
        [card("a", UUID.format(1)), card("b", UUID.format(1))],
        "INCOMPLETE",
        "it needs 2 subjects, and has 1",
    ),
    "a device that was seen": Road(
        [device()],
        [[seen("a"), seen("a", 1), gpu("a")], [gpu("a", number=1)]],
        [[seen("a"), seen("a", 1), gpu("a")]],
        "INCOMPLETE",
        "a H100 gpu1 was seen and not measured",
    ),
    "a device that the clause selects": Road(
        [device("device_type=gpu")],
        [[seen("a", 1, "EPYC", "cpu"), gpu("a")]],
        [[seen("a", 1), gpu("a")]],
        "INCOMPLETE",
        "gpu1 was seen",
    ),
    "a device that only another case shows": Road(
        [device()],
        [[gpu("a"), gpu("a", size=16)]],
        [[gpu("a"), gpu("a", number=1, size=16)]],
        "INCOMPLETE",
        "gpu1 was seen",
    ),
    "a card that no task was shown": Road(
        [device()],
        [[seen("a", n, on_node=2), gpu("a", number=n)] for n in (0, 1)],
        [[seen("a", on_node=2), gpu("a")]] * 2,
        "INCOMPLETE",
        "one of 2 on its node",
    ),
    "a device that has gone": Road(
        [device(subjects=2)],
        [showing(0, 1), showing(0), showing(0, 1)],
        [showing(0, 1), showing(0)],
        "INCOMPLETE",
        "a H100 gpu1 is no longer there",
    ),
    "a device that counts beside its replacement": Road(
        [device(subjects=3)],
        [showing(0), showing(1), showing(2)],
        [showing(0, 1), showing(0, 2)],
        "INCOMPLETE",
        "if it was replaced",
    ),
    "a board that was swapped for one with fewer cards": Road(
        [device(subjects=4)],
        [board("H100", 0, 1, 2, 3), board("NVIDIA H100", 0, 1, 2, 3)],
        [board("H100", 0, 1, 2, 3), board("H100", 4, 5)],
        "INCOMPLETE",
        "is no longer there",
    ),
    "a board that was swapped for another model": Road(
        [device("device=H100")],
        [board("H100", 0, 1), board("A100", 2, 3), board("H100", 0, 1)],
        [board("H100", 0, 1), board("A100", 2, 3)],
        "INCOMPLETE",
        "is no longer there",
    ),
    "a card that left the bus between jobs of one card each": Road(
        [device(subjects=2)],
        [board("H100", n, on_node=2) for n in (0, 1, 0)],
        [board("H100", 0, on_node=2), board("H100", 1, on_node=2), board("H100", 0)],
        "INCOMPLETE",
        f"{UUID.format(1)} is no longer there",
    ),
    "a node that never mounted the file system": Road(
        [storage()],
        [written(host, filesystem="lustre") for host in "abc"],
        [written("a", filesystem="lustre"), written("b", filesystem="xfs")],
        "INCOMPLETE",
        "/scratch is lustre on a, but xfs on b",
    ),
    "a node that wrote to its system disk": Road(
        [storage()],
        [written(h, filesystem=fs, mount="/scratch") for h, fs in (("a", "xfs"), ("b", "ext4"))],
        [written(h, filesystem="xfs", mount=at) for h, at in (("a", "/scratch"), ("b", "/"))],
        "INCOMPLETE",
        "but xfs at / on b",
    ),
    "a node that wrote to its system disk, in a folder of its own": Road(
        [storage()],
        [written(h, f"/nvme/{h}/x", filesystem="xfs", mount=f"/nvme/{h}") for h in ("n1", "n2")],
        [
            written(h, f"/nvme/{h}", filesystem="xfs", mount=at)
            for h, at in (("n1", "/nvme"), ("n2", "/nvme"), ("n3", "/"))
        ],
        "INCOMPLETE",
        "/nvme was not measured on n3",
    ),
    "a node that lacks one of its two disks, with a folder for each job": Road(
        [storage() + "4"],
        [written(h, f"/d{n}/{h}7", mount=f"/d{n}") for h in ("n1", "n2") for n in (0, 1)],
        [
            written(h, f"/d{n}/{h}7", mount="/" if (h, n) == ("n2", 1) else f"/d{n}")
            for h in ("n1", "n2")
            for n in (0, 1)
        ],
        "INCOMPLETE",
        "on n2, /d1/n27 was on the mount /, and other runs had one at /d1/",
    ),
    "a node that loses its disk between two jobs": Road(
        [storage()],
        [written("n1", f"/local/{job}", mount="/local") for job in (1, 2)],
        [written("n1", f"/local/{job}", mount=at) for job, at in ((1, "/local"), (2, "/"))],
        "INCOMPLETE",
        "on n1, /local/2 was on the mount /",
    ),
    "one shared file system that counts for each of its folders": Road(
        [storage() + "2"],
        [written("a", f"/fs{n}/job", filesystem="lustre", mount=f"/fs{n}") for n in (0, 1)],
        [written("a", f"/fs0/job{n}", filesystem="lustre", mount="/fs0") for n in (0, 1)],
        "INCOMPLETE",
        "it needs 2 subjects, and has 1",
    ),
    "two cards that count again under new ids": Road(
        [device(subjects=4)],
        [card("a", "gpu#0") + card("a", "gpu#1"), board("H100", 0, 1, 2, 3)],
        [card("a", "gpu#0") + card("a", "gpu#1"), board("H100", 0, 1)],
        "INCOMPLETE",
        "it needs 4 subjects, and has 2",
    ),
    "a node's only card that counts again under a new id": Road(
        [device(subjects=2)],
        [board("H100", 0, 1)],
        [board("H100", 0), board("H100", 1)],
        "INCOMPLETE",
        "it needs 2 subjects, and has 1",
    ),
    "a direction that went the other way in all launches but one": Road(
        [BOTH_WAYS.removesuffix(",") + "2,"],
        [streamed("a", "b", "forward"), streamed("b", "a", "reverse")] * 2,
        [
            *[streamed("a", "b", "forward")] * 2,
            streamed("b", "a", "reverse"),
            streamed("a", "b", "reverse"),
        ],
        "INCOMPLETE",
        "b sent to a in only 1 launch",
    ),
    "two cards that change nodes and pay for four": Road(
        [device()],
        [one_of_two(host, n) for n, host in enumerate("abab")],
        [one_of_two(host, n) for n, host in zip((0, 1, 1, 0), "abab", strict=True)],
        "INCOMPLETE",
        "a has 2 cards of H100",
    ),
    "a CPU that is all that is left": Road(
        [device()],
        [[*cpu("a"), seen("a", 9, "EPYC", "cpu")], showing(0, 1)],
        [showing(0, 1), [*cpu("a"), seen("a", 9, "EPYC", "cpu")]],
        "INCOMPLETE",
        "gpu0 is no longer there",
    ),
    "one disk that counts for each of its folders": Road(
        [storage() + "2"],
        [written("a", f"/nvme{n}/job", filesystem="xfs", mount=f"/nvme{n}") for n in (0, 1)],
        [written("a", f"/nvme0/job{n}", filesystem="xfs", mount="/nvme0") for n in (0, 1)],
        "INCOMPLETE",
        "it needs 2 subjects, and has 1",
    ),
    "two directions that went the same way": Road(
        [BOTH_WAYS],
        [streamed("a", "b", "forward"), streamed("b", "a", "reverse")],
        [streamed("a", "b", "forward"), streamed("a", "b", "reverse")],
        "INCOMPLETE",
        "a sent to b, and never the other way",
    ),
    "a label that comes after the sound launches": Road(
        [device() + ",narrow-link"],
        [[gpu("a", 50, labels=["narrow-link"])], [gpu("a")]],
        [[gpu("a")], [gpu("a", 50, labels=["narrow-link"])]],
        "INCOMPLETE",
        "labelled narrow-link",
        columns=",forbid",
    ),
    "launches that were void because they were slow": Road(
        [net() + ",cut-short"],
        [[A], [A]],
        [[A], [pair("a", "b", 900, labels=["cut-short"])]],
        "INCOMPLETE",
        "it is labelled cut-short",
        columns=",forbid",
    ),
    "the tasks of one mpiexec for two launches": Road(
        [device(launches=2)],
        [[gpu("a"), {"ranks_per_node": 2}]] * 4,
        [[gpu("a"), {"ranks_per_node": 2}]] * 2,
        "INCOMPLETE",
        "needs 2 launches, and has 1",
    ),
    "clients of a file system that left the soak": Road(
        [storage() + ",10h"],
        soak_on("ab", range(11)) + soak_on("cd", range(11)),
        soak_on("ab", range(11)) + soak_on("cd", [0]),
        "INCOMPLETE",
        "has 0 h of nodes=2, /scratch on c, d",
        columns=",duration",
    ),
    "a device that would not say what it is": Road(
        [device("device_type=gpu device=*H100*")],
        [[gpu("a")]],
        [
            [
                gpu("a"),
                gpu("a", **SKIPPED)
                | {"case": {"size": 8, "device_type": "other"}}
                | {"subject": {"host": "a", "device": "CUDA", "device_id": "unknown#0"}},
            ]
        ],
        "INCOMPLETE",
        "it did not answer",
    ),
    "a node that sat out, with no list of hosts": Road(
        [net()],
        [[A, pair("b", "c")]],
        [[A, {"hosts": list("abc")}]],
        "INCOMPLETE",
        "not measured on 1 host: c",
    ),
    "a node that only another miniapp shows": Road(
        [device()], [[A], [gpu("a"), gpu("b")]], [[A], [gpu("a")]], "INCOMPLETE", "1 host: b"
    ),
    "a node that only the clause names": Road(
        [device("host=n[1-16]")],
        [[gpu(host) for host in HOSTS]],
        [[gpu(host) for host in HOSTS[:-1]]],
        "INCOMPLETE",
        "no host n16",
    ),
    "a glob in a list that fits no host": Road(
        [device('"host=cn*,gpu*"')],
        [[gpu("cn1"), gpu("gpu1")]],
        [[gpu("cn1"), gpu("gup1", 1)]],
        "INCOMPLETE",
        "no host gpu*",
    ),
    "tasks that never ran": Road(
        [device() + ",2"],
        [[gpu("a"), {"environment": task_of(0, task)}] for task in (0, 1)],
        [[gpu("a"), {"environment": task_of(0, 0), "ranks_per_node": 2}]],
        "INCOMPLETE",
        "ranks_per_node=2",
        columns=",ranks_per_node",
    ),
    "two racks that never met under pairing=all": Road(
        [net()],
        [tournament("abc"), tournament("bcd"), tournament("ad")],
        [tournament("ab"), tournament("cd")],
        "INCOMPLETE",
        "never paired a, c",
    ),
    "a soak that is too short": Road(
        [device() + ",12h"],
        at_hours(*range(13)),
        at_hours(*range(12)),
        "INCOMPLETE",
        "has 11 h",
        columns=",duration",
    ),
    "a soak with a pause": Road(
        [device() + ",0.5 days"],
        at_hours(-50, *range(0, 12, 2), 11, lasting=1),
        at_hours(0, 2, 4, 6.5, 8, 10, 12, lasting=1),
        "INCOMPLETE",
        "no gap over 1.2 h",
        columns=",duration",
    ),
    "a node that left the soak": Road(
        [device() + ",600min"],
        at_hours(*range(11)) + at_hours(*range(11), host="b"),
        at_hours(*range(11)) + at_hours(0, 1, host="b"),
        "INCOMPLETE",
        "1 h of size=8B device_type=gpu, b",
        columns=",duration",
    ),
    "one long launch for a soak": Road(
        [device() + ",10h"],
        at_hours(*range(10), lasting=1),
        at_hours(0, lasting=13),
        "INCOMPLETE",
        "has 1 h",
        columns=",duration",
    ),
}

EVIDENCE = {
    "a stranger makes up the subjects": Road(
        [device(subjects=3)],
        [[gpu("a"), gpu("a", number=1), gpu("b")]],
        [[gpu("a"), gpu("b")], [gpu("login1")]],
        "INCOMPLETE",
        "needs 3 subjects, and has 2",
        ["--hosts", "a,b"],
    ),
    "a stranger for a partner": Road(
        [net()],
        [[A, pair("b", "c")]],
        [[A, pair("c", "login1")]],
        "INCOMPLETE",
        "1 host: c",
        ["--hosts", "a,b,c"],
    ),
    "strangers add to an aggregate": Road(
        [AGGREGATE.format("")],
        [together("ab", "cd")],
        [together("ab", "cd", "xy")],
        "INCOMPLETE",
        "had a part in do not count",
        ["--hosts", "a,b,c,d"],
    ),
    "hosts outside the clause add to an aggregate": Road(
        [AGGREGATE.format("host=[a-d]")],
        [together("ab", "cd"), together("xy", "uv")],
        [together("ab", "cd", "xy")],
        "INCOMPLETE",
        "had a part in do not count",
    ),
    "a namesake in another domain": Road(
        [device(launches=2)],
        [[gpu("a.here")], [gpu("A.HERE")]],
        [[gpu("a.here")], [gpu("a.there")]],
        "INCOMPLETE",
        "no result",
        ["--hosts", "a"],
    ),
    "the far end of a pair": Road(
        [net("host=n1")],
        [[pair("n1", "n2"), pair("n3", "n1"), pair("n2", "n3", 9)]],
        [[pair("n1", "n2"), pair("n3", "n1", 9)]],
        "FAIL",
        "n3 -> n1",
    ),
    "both ends named, the other way round": Road(
        [net("host=a peer=b")],
        [[A, pair("a", "c", 9)]],
        [[A, pair("b", "a", 9)]],
        "FAIL",
        "b -> a",
    ),
    "the middle of a hostlist": Road(
        [device("host=n[1-15]")],
        [[gpu(host, 1 if host == "n16" else 100) for host in HOSTS]],
        [[gpu(host, 1 if host == "n12" else 100) for host in HOSTS]],
        "FAIL",
        "n12",
    ),
    "a hostlist with a wildcard": Road(
        [device("host=n[10-16]-*")],
        [[gpu("n10-ib"), gpu("n9-ib", 1)]],
        [[gpu("n10-ib"), gpu("n12-ib", 1)]],
        "FAIL",
        "n12-ib",
    ),
    "one direction outvotes the other": Road(
        [net(launches=3)],
        [[A], [pair("b", "a")], [A]],
        [[A], [pair("b", "a", 20000)], [A]],
        "FAIL",
        "b -> a",
    ),
    "other nodes' disks outvote one": Road(
        [storage()],
        one_node_runs([10] * 8, filesystem="xfs"),
        one_node_runs([10] * 7 + [0.001], filesystem="xfs"),
        "FAIL",
        "n8: fails IO (0.00100 GB/s on /scratch)",
    ),
    "other nodes' disks for this one's launches": Road(
        [storage(launches=2)],
        one_node_runs([10, 10], filesystem="lustre"),
        one_node_runs([10, 10], filesystem="ext4"),
        "INCOMPLETE",
        "needs 2 launches",
    ),
    "other clients of a file system outvote one": Road(
        [storage()],
        [[disk(), {"hosts": list(hosts)}] for hosts in ("ab", "ab", "cd")],
        [[disk(gbs), {"hosts": list(hosts)}] for hosts, gbs in (("ab", 9), ("ab", 9), ("cd", 1))],
        "FAIL",
        "/scratch on c, d",
    ),
    "nodes that are all localhost outvote one": Road(
        [device(launches=3)],
        [[gpu("localhost")]] * 3,
        [[gpu("localhost", gbs)] for gbs in (100, 1, 100)],
        "FAIL",
        "1.00 GB/s",
    ),
    "two spellings for two subjects": Road(
        [device(subjects=2)],
        [[gpu("n01")], [gpu("n02.example.org")]],
        [[gpu("n01")], [gpu("N01.example.org")]],
        "INCOMPLETE",
        "needs 2 subjects, and has 1",
    ),
    "another cluster outvotes this one": Road(
        [device()],
        [[gpu("a", gbs), of_cluster("new")] for gbs in [100] * 5 + [50] * 4],
        [[gpu("a"), of_cluster("old")]] * 5 + [[gpu("a", 50), of_cluster("new")]] * 4,
        "FAIL",
        "SLURM_CLUSTER_NAME is 'new' in",
    ),
    "another cluster stands in for a node": Road(
        [device()],
        [[gpu("a"), of_cluster("new")], [gpu("b")]],
        [[gpu("a"), of_cluster("new")], [gpu("b"), of_cluster("old")]],
        "INCOMPLETE",
        "several clusters",
    ),
    "other ranks on a node": Road(
        [net() + ",4"],
        [[A, {"ranks": 8}], [pair("a", "b", 9), {"ranks": 2}]],
        [[A, {"ranks": 2}], [A, {"ranks": 8, "ranks_per_node": 0}]],
        "INCOMPLETE",
        "ranks_per_node=4",
        columns=",Ranks per node",
    ),
}

BELIEVED = {
    "a timer 1000 times too slow": Road(
        [device("size=2GiB")], [timed(100, 99)], [timed(2985, 2.98)], "FAIL", "2.98 GB/s"
    ),
    "a timer that is a quarter slow": Road(
        [device("size=2GiB")], [timed(95, 88)], [timed(100, 75)], "FAIL", "[by-wall-clock]"
    ),
    "a wrong timer on a short kernel": Road(
        [device("size=1MiB")],
        [timed(100, 40, 2**20)],
        [timed(5000, 50, 2**20)],
        "FAIL",
        "50.0 GB/s",
    ),
    "a timer that runs fast": Road(
        [device("size=2GiB")], [timed(0.1, 100)], [timed(0.05, 50)], "FAIL", "50.0 GB/s"
    ),
    "a disk in memory": Road(
        [storage()],
        [[disk(), {"hosts": ["a"]}]],
        [[disk(labels=["in-memory"]), {"hosts": ["a"]}]],
        "INCOMPLETE",
        "labelled in-memory",
    ),
    "one host's folder in memory": Road(
        [storage()],
        [[disk(), {"hosts": ["a", "b"]}]],
        [[disk(labels=["in-memory"], details={"in_memory_on": "b"}), {"hosts": ["a", "b"]}]],
        "INCOMPLETE",
        "the label in-memory is due to b",
    ),
    "one host's folder not mounted": Road(
        [storage()],
        [[disk(), {"hosts": ["a", "b"]}]],
        [[disk(labels=["not-mounted"], details={"not_mounted_on": "b"}), {"hosts": ["a", "b"]}]],
        "INCOMPLETE",
        "the label not-mounted is due to b",
    ),
    "a label that is forbidden": Road(
        [storage() + ',"idle-ranks, Maybe-cached",in-memory'],
        [[disk(labels=["in-memory", "small-slabs"]), {"hosts": ["a"]}]],
        [[disk(labels=["maybe-cached"]), {"hosts": ["a"]}]],
        "INCOMPLETE",
        "labelled maybe-cached",
        columns=",forbid,allow",
    ),
    "void launches for those that are owed": Road(
        [device(launches=2) + ",unbound"],
        [[gpu("a")], [gpu("a", 1, labels=["unbound"])], [gpu("a")]],
        [[gpu("a")], [gpu("a", labels=["unbound"])]],
        "INCOMPLETE",
        "needs 2 launches, and has 1",
        columns=",forbid",
    ),
    "a sound rank beside one that is void": Road(
        [net() + ",unbound"],
        [[A, pair("a", "b", 9, labels=["unbound"])], [A, A]],
        [[A, pair("a", "b", 9, labels=["unbound"])]] * 2,
        "INCOMPLETE",
        "labelled unbound",
        columns=",forbid",
    ),
    "a sound direction beside one that is void": Road(
        [net() + ",unbound"],
        [[A], [pair("b", "a", 9, labels=["unbound"])], [pair("b", "a")]],
        [[A], [pair("b", "a", 9, labels=["unbound"])]],
        "INCOMPLETE",
        "b -> a: it is labelled unbound",
        columns=",forbid",
    ),
    "an idle node beside busy ones": Road(
        [net(limit=110).replace(",us,", ",%,")],
        [loaded(4, 4, "ab", "cd", "ef"), loaded(1, 1, "ab", "cd", "ef")],
        [loaded(4, 4, "ab", "cd", "ef"), loaded(1, 4, "gh", stated=False)],
        "INCOMPLETE",
        "launched alike",
    ),
    "nodes that only set their own reference": Road(
        [net(limit=110).replace(",us,", ",%,")],
        [loaded(1, 1, "ab", "cd", "ef"), loaded(1, 1, "gh", "ij", "kl")],
        [loaded(1, 1, "ab", "cd", "ef"), loaded(2, 9, "gh", "ij", "kl")],
        "INCOMPLETE",
        "never ran as others did, with 2 ranks on each node",
    ),
    "too few samples": Road(
        [net() + ",25"],
        [[A], [pair("a", "b", stats={"samples": 25})]],
        [[pair("a", "b", stats={"samples": 24})]],
        "INCOMPLETE",
        "too few samples for the clause (24)",
        columns=",samples",
    ),
    "five slow GPUs of eight set the median": Road(
        [device(unit="%")],
        [[gpu("a", 100 + n, n) for n in range(8)]],
        [[gpu("a", 10 if n < 5 else 100, n) for n in range(8)]],
        "FAIL",
        "missed by a H100 gpu0, a H100 gpu1, a H100 gpu2, and 2 more; repair, and run again; the median is itself slow",
    ),
    "a launch that was bad for all sets the reference of the worst": Road(
        [device(unit="%") + ",worst"],
        [[gpu(host, gbs) for host in "abc"] for gbs in (100, 60, 100)],
        [[gpu("a", gbs), gpu("b", gbs), gpu("c", 60)] for gbs in (100, 60, 100)],
        "FAIL",
        "missed by c H100",
        columns=",across",
    ),
    "strangers set the median": Road(
        [device(unit="%")],
        [[gpu("a"), gpu("b"), gpu("c")]],
        [[gpu("a"), gpu("b"), gpu("c", 50)], [gpu(host, 50) for host in HOSTS]],
        "FAIL",
        "50.0 %",
        ["--hosts", "a,b,c"],
    ),
}

LIMIT = {
    "the worst sample, in a minority of launches": Road(
        [device().replace("median", "worst")],
        launches_of(100, 100, 100, 100, 100),
        launches_of(100, 0.03, 100, 0.03, 100),
        "FAIL",
        "0.0300 GB/s",
    ),
    "the median of worst samples, where that is asked for": Road(
        [device().replace("median", "worst") + ",median"],
        launches_of(100, 1, 100),
        launches_of(1, 100, 1),
        "FAIL",
        "1.00 GB/s",
        columns=",across",
    ),
    "the worst launch": Road(
        [device() + ",Worst"],
        launches_of(100, 90, 100),
        launches_of(100, 89, 100),
        "FAIL",
        "89.0 GB/s",
        columns=",across",
    ),
    "the mean launch": Road(
        [device() + ",mean"],
        launches_of(80, 80, 110),
        launches_of(100, 100, 40),
        "FAIL",
        "80.0 GB/s",
        columns=",across",
    ),
    "launches that vary": Road(
        [device(limit=5, unit="%").replace(">=", "<=") + ",cv"],
        launches_of(96, 100, 104),
        launches_of(90, 100, 110),
        "FAIL",
        "cv of median bandwidth 10.0 %",
        columns=",across",
    ),
    "one launch, which cannot vary": Road(
        [device(limit=5, unit="%").replace(">=", "<=") + ",cv"],
        launches_of(100, 100),
        launches_of(100),
        "INCOMPLETE",
        "needs 2 launches",
        columns=",across",
    ),
}

ROADS = OWED | EVIDENCE | BELIEVED | LIMIT


@pytest.mark.parametrize("road", ROADS.values(), ids=ROADS)
def test_the_road_is_closed(campaign, road):
    road.assert_closed(campaign)
