"""Writes result files with chosen figures, as the miniapps would, and has signoff judge them."""

import itertools
import json
from dataclasses import dataclass, field
from html.parser import HTMLParser

from support.launch import SOURCE, run

CONTRACTS = SOURCE / "acceptance/contracts"
HEADER = "id,miniapp,where,metric,stat,op,limit,unit,launches,subjects\n"
STATUS = {"PASS": 0, "VERIFIED": 0, "INCOMPLETE": 1, "WRONG": 2, "FAIL": 5}
RATE = {"unit": "B/s", "better": "higher"}
SIZE = {"kind": "bytes", "defaults": "8", "min": 0}
DECLARATIONS = {
    "mpi_pingpong": {
        "axes": {
            "size": SIZE,
            "pages": {"kind": "choice", "defaults": "normal", "choices": ["normal", "huge"]},
        },
        "observed": ["link"],
        "subject": ["host", "peer"],
        "metrics": {"latency": {"unit": "s", "better": "lower"}, "bandwidth": RATE},
    },
    "ocl_uncoalesced": {
        "axes": {"size": SIZE},
        "observed": ["device_type"],
        "subject": ["host", "device", "device_id"],
        "metrics": {"bandwidth": RATE},
    },
    "nc4_parallel_io": {
        "axes": {},
        "observed": ["nodes"],
        "subject": ["path"],
        "metrics": {"write_bandwidth": RATE},
    },
}


def result(case, subject, metrics, **rest):
    record = {"record": "result", "case": case, "subject": subject, "status": "verified"}
    return record | {"metrics": metrics} | rest


def statistics(value, unit, **others):
    alike = dict.fromkeys(["median", "mean", "best", "worst"], value)
    return {"unit": unit, "samples": 10} | alike | others


def pair(host, peer, us=1.0, size=8, pages="normal", stats=None, **rest):
    case = {"size": size, "pages": pages, "link": "intra-node" if host == peer else "inter-node"}
    metrics = {"latency": statistics(us / 1e6, "s", **(stats or {}))}
    if size and us:
        metrics["bandwidth"] = statistics(size * 1e6 / us, "B/s")
    return result(case, {"host": host, "peer": peer, "rank": 0, "peer_rank": 1}, metrics, **rest)


def all_pairs(hosts, us, **rest):
    """`us` gives the latency of two hosts."""
    return [pair(a, b, us(a, b), **rest) for a, b in itertools.combinations(hosts, 2)]


def gpu(host, gbs=100, number=0, size=8, name="H100", **rest):
    subject = {"host": host, "device": name, "device_id": f"gpu{number}"}
    metrics = {"bandwidth": statistics(gbs * 1e9, "B/s")}
    return result({"size": size, "device_type": "gpu"}, subject, metrics, **rest)


def seen(host, number=0, name="H100", kind="gpu", **rest):
    """A device that a run saw. Give it among the records, and it goes into the header."""
    subject = {"host": host, "device": name, "device_id": f"gpu{number}"}
    return {"record": "device", "device": subject | {"device_type": kind} | rest}


def disk(gbs=10, nodes=2, **rest):
    metrics = {"write_bandwidth": statistics(gbs * 1e9, "B/s")}
    return result({"nodes": nodes}, {"path": "/scratch"}, metrics, **rest)


def suspect(kind, *hosts, **rest):
    record = {"record": "suspect", "kind": kind, "hosts": hosts}
    return record | {"evidence": "slow again, alone"} | rest


def net(where="", limit=2, launches="", subjects="", stat="median"):
    return f"NET,mpi_pingpong,{where},latency,{stat},<=,{limit},us,{launches},{subjects}"


def device(where="", limit=90, unit="GB/s", launches="", subjects=""):
    return f"GPU,ocl_uncoalesced,{where},bandwidth,median,>=,{limit},{unit},{launches},{subjects}"


def storage(where="", limit=5, launches=""):
    return f"IO,nc4_parallel_io,{where},write_bandwidth,mean,>=,{limit},GB/s,{launches},"


def task_of(step, task):
    return {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": str(step), "SLURM_PROCID": str(task)}


def choice(*choices, only_if=""):
    return {"kind": "choice", "defaults": choices[0], "choices": choices, "only_if": only_if}


# For Campaign.launch: the declarations of an mpi_pingpong that knows the fabric.
FABRIC = {
    "axes": DECLARATIONS["mpi_pingpong"]["axes"]
    | {
        "test": choice("pingpong", "stream"),
        "pairing": choice("all", "near", "far"),
        "rails": choice("first", "all", only_if="pairing=all"),
        "direction": choice("forward", "reverse", only_if="test=stream"),
    },
    "observed": ["link", "hops"],
    "subject": ["host", "peer", "switch", "peer_switch", "rail"],
    "metrics": DECLARATIONS["mpi_pingpong"]["metrics"] | {"aggregate_bandwidth": RATE},
}


class Tree:
    """Tree({"top/A": 2, "top/B": 1}) has the nodes a0 and a1 on the leaf A, and b0 on B."""

    def __init__(self, sizes, dealt=False):
        self.addresses = {
            f"{address.split('/')[-1].lower()}{i}": address.split("/")
            for address, size in sizes.items()
            for i in range(size)
        }
        self.hosts = sorted(self.addresses, key=lambda host: int(host[1:]) if dealt else 0)

    def above(self, host, peer):
        """The switches whose uplinks lead from `host` toward `peer`."""
        return [name for name in self.addresses[host] if name not in self.addresses[peer]]

    def crosses(self, *switches):
        return lambda a, b, _: bool(set(switches) & {*self.above(a, b), *self.above(b, a)})

    def pairs(self, pairing):
        if pairing == "far":  # Each node has one partner.
            return list(zip(self.hosts, self.hosts[(len(self.hosts) + 1) // 2 :], strict=False))
        pairs = itertools.combinations(self.hosts, 2)
        return [pair for pair in pairs if pairing == "all" or not self.above(*pair)]

    def results(self, slow, pairing="all", rails=1, direction=None, gbs=10):
        """At half of `gbs` where slow(host, peer, rail) holds. They are all one round."""
        case = {"size": 8, "pages": "normal", "test": "stream" if direction else "pingpong"}
        case["pairing"] = pairing
        if pairing == "all":
            case["rails"] = "all" if rails > 1 else "first"
        if direction:
            case["direction"] = direction
        pairs = [ends[:: -1 if direction == "reverse" else 1] for ends in self.pairs(pairing)]
        paths = [(*ends, rail) for ends in pairs for rail in range(rails)]
        rates = [gbs * (0.5e9 if slow(*path) else 1e9) for path in paths]
        aggregate = {"aggregate_bandwidth": statistics(len(paths) * min(rates), "B/s")}
        return [
            self.result(case, *path, {"bandwidth": statistics(rate, "B/s")} | aggregate)
            for path, rate in zip(paths, rates, strict=True)
        ]

    def result(self, case, host, peer, rail, metrics):
        here, there = self.addresses[host], self.addresses[peer]
        case = case | {"link": "inter-node"}
        if here[0] == there[0]:
            case["hops"] = 1 + len(self.above(host, peer) + self.above(peer, host))
        subject = {"host": host, "peer": peer, "switch": here[-1], "peer_switch": there[-1]}
        details = {"switches": "/".join(here), "peer_switches": "/".join(there)}
        details |= dict.fromkeys(["nic", "peer_nic"], f"mlx5_{rail}")
        return result(case, subject | {"rail": rail}, metrics, details=details)


class Campaign:
    def __init__(self, folder):
        self.folder = folder
        self.runs = 0

    def launch(self, *records, into="results", end=True, **header):
        """One run's file. `end` is False for a killed run, or keys for its end record."""
        self.runs += 1
        subjects = [record["subject"] for record in records if record["record"] == "result"]
        miniapp = "nc4_parallel_io"
        if any("host" in subject for subject in subjects):
            miniapp = "ocl_uncoalesced" if "device" in subjects[0] else "mpi_pingpong"
        hosts = {subject[key] for subject in subjects for key in ("host", "peer") if key in subject}
        first = {"record": "run", "format": 1, "miniapp": miniapp, "hosts": sorted(hosts)}
        first |= {"version": "0.1.0", "started": f"2026-01-01T00:00:{self.runs % 60:02}Z"}
        if devices := [record["device"] for record in records if "device" in record]:
            first["devices"] = devices
        lines = [first | DECLARATIONS[miniapp] | header, *(r for r in records if "device" not in r)]
        if end:
            lines.append({"record": "end", "result": "VERIFIED"} | ({} if end is True else end))
        path = self.folder / into / f"run-{self.runs:04}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(line | {"run": path.stem}) + "\n" for line in lines))
        return path

    def signoff(self, *arguments, clauses=(), results=("results",), columns="", **options):
        """`columns` are more for the header, as in ",across,notes"."""
        if clauses:
            text = "\n".join([HEADER.strip() + columns, *clauses, ""])
            (self.folder / "contract.csv").write_text(text)
            arguments = ("--limits", "contract.csv", *arguments)
        return run("signoff", *arguments, *results, cwd=self.folder, **options)

    def verdict(self, clause, *arguments, **options):
        finished = self.signoff(*arguments, "--format", "json", clauses=[clause], **options)
        (verdict,) = finished.records("verdict")
        return verdict

    def pulled(self, *clauses, arguments=()):
        self.signoff("--exclude-file", "exclude.txt", *arguments, clauses=clauses)
        return (self.folder / "exclude.txt").read_text()

    def page(self, *arguments, clauses=(), **options):
        finished = self.signoff("--html", "report.html", *arguments, clauses=clauses, **options)
        return finished, Page((self.folder / "report.html").read_text())


@dataclass
class Road:
    """A road to a false pass, and the campaign that differs only in not taking it."""

    clauses: list
    sound: list  # launches: a list of records, then perhaps a dict of options for Campaign.launch
    flawed: list
    outcome: str
    says: str
    arguments: list = field(default_factory=list)
    columns: str = ""

    def assert_closed(self, campaign):
        def judge(name, launches):
            for items in launches:
                records = [item for item in items if "record" in item]
                campaign.launch(*records, into=name, **({} if records == items else items[-1]))
            options = {"clauses": self.clauses, "columns": self.columns, "results": [name]}
            return campaign.signoff(*self.arguments, **options)

        assert_result(judge("sound", self.sound), "PASS" if self.clauses else "VERIFIED")
        flawed = judge("flawed", self.flawed)
        assert_result(flawed, self.outcome)
        assert self.says in flowed(flawed.stdout)


def flowed(text):
    """Without the terminal's line breaks."""
    return " ".join(text.split())


def assert_result(finished, outcome):
    assert finished.last_line.startswith(f"RESULT: {outcome} ")
    assert finished.status == STATUS[outcome]


class Page(HTMLParser):
    """An HTML page as a browser would take it apart."""

    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.attributes, self.words = source, [], [], []
        self.feed(source)
        self.text = flowed(" ".join(self.words))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.words.append(data)
