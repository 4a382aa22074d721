"""Follows signoff's plan as the batch script would, and makes up the results."""

import itertools
import re
from datetime import UTC, datetime

from acceptance.campaigns import (
    DECLARATIONS,
    FABRIC,
    choice,
    disk,
    gpu,
    result,
    seen,
    statistics,
    task_of,
)

PINGPONG = FABRIC | {
    "axes": {"size": FABRIC["axes"]["size"], "pairing": choice("halves", "all")},
    "observed": ["link", "ranks", "nodes"],
    "subject": ["host", "peer"],
}
# What answers each clause: a miniapp, and its pairing.
CLAUSES = {
    "HALVES": "HALVES,mpi_pingpong,,bandwidth,median,>=,5,GB/s",
    "ALL": "ALL,mpi_pingpong,pairing=all,bandwidth,median,>=,5,GB/s",
    "CUT": "CUT,mpi_pingpong,size=16,aggregate_bandwidth,mean,>=,5,GB/s",
    "GPU": "GPU,ocl_uncoalesced,,bandwidth,median,>=,5,GB/s",
    "IO": "IO,nc4_parallel_io,,write_bandwidth,mean,>=,5,GB/s",
}


def expand(hostlist):
    names = []
    for stem, ranges, single in re.findall(r"([\w.-]+)\[(.*?)\]|([\w.-]+)", hostlist):
        names += [single] if single else []
        for ends in (part.split("-") for part in ranges.split(",") if part):
            names += [f"{stem}{n:0{len(ends[0])}}" for n in range(int(ends[0]), int(ends[-1]) + 1)]
    return names


def steps_in(finished):
    assert finished.status == 0, finished.stderr
    header, *lines = (line.split("\t") for line in finished.stdout.splitlines())
    return [dict(zip(header, [*cells[:6], cells[6:]], strict=True)) for cells in lines]


class Imitation:
    """Nodes n1 and up, each with two GPUs. `slow` holds nodes, and sets of two for links."""

    def __init__(self, campaign, nodes, clauses, launches=1):
        self.campaign = campaign
        self.nodes = [f"n{i + 1}" for i in range(nodes)]
        self.clauses = [f"{CLAUSES[name]},{launches}," for name in clauses]
        self.slow, self.wrong, self.ran = set(), set(), []
        self.slow_rate, self.columns = 1, ""
        self.cards = {node: [0, 1] for node in self.nodes}
        self.seconds = 1_700_000_000
        (campaign.folder / "results").mkdir()
        (campaign.folder / "repairs.txt").touch()

    def now(self):
        self.seconds += 1
        return datetime.fromtimestamp(self.seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def record(self, *cells):
        with (self.campaign.folder / "results/campaign.journal").open("a") as journal:
            print(self.now(), *cells, sep="\t", file=journal)

    def repair(self, node):
        with (self.campaign.folder / "repairs.txt").open("a") as repairs:
            print(node, self.now(), file=repairs)

    def signoff(self, *arguments):
        hosts = ("--hosts", f"n[1-{len(self.nodes)}]", "--repairs", "repairs.txt")
        return self.campaign.signoff(*hosts, *arguments, clauses=self.clauses, columns=self.columns)

    def plan(self, *arguments):
        return steps_in(self.signoff("--plan", *arguments))

    def rate(self, *hosts):
        return self.slow_rate if self.slow & {*hosts, frozenset(hosts)} else 10

    def pairs(self, clause, nodes):
        half = len(nodes) // 2
        ends = list(zip(nodes[:half], nodes[half:], strict=False))
        if clause == "ALL":
            ends = list(itertools.combinations(nodes, 2))
        case = {
            "size": 16 if clause == "CUT" else 8,
            "pairing": "all" if clause == "ALL" else "halves",
        }
        case |= {"link": "inter-node", "ranks": len(nodes), "nodes": len(nodes)}
        together = statistics(1e9 * min(self.rate(*pair) for pair in ends), "B/s")
        for host, peer in ends:
            metrics = {"bandwidth": statistics(1e9 * self.rate(host, peer), "B/s")}
            metrics["aggregate_bandwidth"] = together
            wrong = (
                {"status": "wrong", "reason": "byte 7 differs"} if self.wrong & {host, peer} else {}
            )
            yield result(case, {"host": host, "peer": peer}, metrics, **wrong)

    def run(self, step, stop=None, dying=None):
        """A step that is stopped, or loses a node, gives only its first result."""
        nodes, miniapp = expand(step["nodes"]), step["miniapp"]
        name = f"step-{len(self.ran) + 1:04}"
        self.ran.append(step)
        self.record("began", name, miniapp, step["nodes"], *step["clauses"])
        runs = [(nodes, [disk(min(map(self.rate, nodes)), len(nodes))], {})]
        if miniapp == "mpi_pingpong":
            runs = [(nodes, [r for c in step["clauses"] for r in self.pairs(c, nodes)], PINGPONG)]
        if miniapp == "ocl_uncoalesced":
            runs = [
                ([n], [gpu(n, self.rate(n), card) for card in self.cards[n]], {}) for n in nodes
            ]
        started = self.now()
        for task, (hosts, records, declared) in enumerate(runs):
            cut = stop or dying in hosts
            listed = [seen(n, card) for n in hosts for card in self.cards[n]]
            self.campaign.launch(
                *(records[:1] if cut else records),
                *(listed if miniapp == "ocl_uncoalesced" else []),
                into=f"results/{name}",
                end=not cut,
                **DECLARATIONS[miniapp] | declared,
                hosts=hosts,
                ranks=len(hosts),
                started=started,
                environment=task_of(len(self.ran), task),
            )
        if dying:
            self.record("lost", dying, "it did not answer")
            self.record("cut", name, f"{dying} dropped out", dying)
        else:
            self.record("cut" if stop else "ended", name, stop or "job 7")

    def resume(self, *arguments):
        """Runs until nothing more can be done. Returns the steps that it took."""
        before, tried = len(self.ran), []
        while untried := [step for step in self.plan(*arguments) if step not in tried]:
            tried.append(untried[0])
            self.run(untried[0])
            assert len(tried) < 100
        return self.ran[before:]
