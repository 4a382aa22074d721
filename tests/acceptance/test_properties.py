"""What must hold of the ruling on any fleet. Each seed makes another, of one kind of hardware."""

import itertools
import random
from dataclasses import dataclass, replace

import pytest

from acceptance.campaigns import DECLARATIONS, Campaign, disk, gpu, pair, seen, task_of

KINDS = ["devices", "halves", "all pairs", "disks"]
PAIRING = {"kind": "choice", "defaults": "halves", "choices": ["halves", "all"]}
AXES = DECLARATIONS["mpi_pingpong"]["axes"] | {"pairing": PAIRING}
SPELLINGS = [str, str.upper, "{}.example.org".format, "{}.Example.ORG".format]


@dataclass(frozen=True)
class Sample:
    """A piece is a host and its device's number, the two ends of a pair, or a host by itself."""

    piece: tuple
    launch: int
    speed: float  # about 1 if it is healthy
    cluster: str = "new"


class Fleet:
    def __init__(self, kind, seed, folder):
        self.kind, self.folder, self.judged = kind, folder, 0
        self.random = chance = random.Random(f"{kind} {seed}")
        self.hosts = [f"n{number}" for number in range(2 * chance.randint(3, 7))]
        self.launches = chance.randint(1, 4)
        self.listed = chance.random() < 0.5
        self.devices = chance.randint(1, 4)
        self.pieces = self.pieces_of(self.hosts)
        self.samples = self.measure(self.pieces)
        self.percent = chance.random() < 0.5
        self.across = chance.choice(["", "median", "mean", "worst"])
        self.subjects = chance.choice(["", len(self.pieces)])

    def pieces_of(self, hosts):
        if self.kind == "devices":
            return list(itertools.product(hosts, range(self.devices)))
        if self.kind == "halves":
            return list(zip(hosts[: len(hosts) // 2], hosts[len(hosts) // 2 :], strict=True))
        return list(itertools.combinations(hosts, 2 if self.kind == "all pairs" else 1))

    def measure(self, pieces, speed=1, launches=None):
        return [
            Sample(piece, launch, speed * self.random.uniform(0.98, 1.02))
            for launch in launches or range(self.launches)
            for piece in pieces
        ]

    def hardware(self):
        """Each node, device and pair, as the pieces that rest on it."""
        nodes = [[piece for piece in self.pieces if host in piece] for host in self.hosts]
        return nodes + [[piece] for piece in self.pieces]

    def slowed(self, pieces):
        factor = self.random.uniform(0.1, 0.8)
        return [
            replace(s, speed=s.speed * factor) if s.piece in pieces else s for s in self.samples
        ]

    def without(self, pieces):
        return [sample for sample in self.samples if sample.piece not in pieces]

    def flawed(self):
        chosen = self.random.choice(self.hardware())
        fewer = [s for s in self.samples if s.piece not in chosen or s.launch > 0]
        return self.random.choice([self.slowed(chosen), self.without(chosen), fewer])

    def clause(self, where):
        miniapp, metric, limit = {
            "devices": ("ocl_uncoalesced", "bandwidth", "90,GB/s"),
            "disks": ("nc4_parallel_io", "write_bandwidth", "9,GB/s"),
        }.get(self.kind, ("mpi_pingpong", "bandwidth", "7.2,MB/s"))
        where += " pairing=all" if self.kind == "all pairs" else ""
        limit = "90,%" if self.percent else limit
        rest = f"{self.launches},{self.subjects},{self.across}"
        return f"C,{miniapp},{where},{metric},median,>=,{limit},{rest}"

    def runs(self, samples, spell):
        """The records and the header of each. A run shows its hardware, measured or not."""
        keys = {(sample.launch, sample.cluster) for sample in samples} | {(0, "new")}
        for launch, cluster in sorted(keys):
            own = [s for s in samples if (s.launch, s.cluster) == (launch, cluster)]
            named = [s.piece[0] for s in own]
            hosts = sorted({*self.hosts, *named}) if cluster == "new" else sorted(set(named))
            slurm = {"SLURM_CLUSTER_NAME": cluster}
            if self.kind in ("halves", "all pairs"):
                header = {"miniapp": "mpi_pingpong", **DECLARATIONS["mpi_pingpong"], "axes": AXES}
                results = [pair(*map(spell, s.piece), 1 / s.speed) for s in own]
                for result in results:
                    result["case"]["pairing"] = self.kind.split()[0]
                yield results, header | {"hosts": list(map(spell, hosts)), "environment": slurm}
                continue
            for task, host in enumerate(hosts):
                here, name = [s for s in own if s.piece[0] == host], spell(host)
                miniapp = "ocl_uncoalesced" if self.kind == "devices" else "nc4_parallel_io"
                header = {"miniapp": miniapp, **DECLARATIONS[miniapp], "hosts": [name]}
                if self.kind == "devices":
                    records = [seen(name, number) for number in range(self.devices)]
                    records += [gpu(name, 100 * s.speed, s.piece[1]) for s in here]
                else:
                    records = [disk(10 * s.speed, 1, details={"filesystem": "xfs"}) for s in here]
                yield records, header | {"environment": slurm | task_of(launch, task)}

    def verdict(self, samples, where="", spell=str, shuffle=False):
        self.judged += 1
        campaign = Campaign(self.folder / str(self.judged))
        runs = list(self.runs(samples, spell))
        if shuffle:
            runs = [
                (self.random.sample(r, len(r)), h) for r, h in self.random.sample(runs, len(runs))
            ]
        for records, header in runs:
            campaign.launch(*records, **header)
        hosts = ["--hosts", ",".join(self.hosts)] if self.listed else []
        clauses = [self.clause(where)]
        finished = campaign.signoff(*hosts, "--format=json", clauses=clauses, columns=",across")
        (verdict,) = finished.records("verdict")
        assert (finished.status == 0) == (verdict["verdict"] == "PASS") or where
        assert verdict["verdict"] == "PASS" or verdict["reason"]
        pulled = [record["hosts"] for record in finished.records("suspect")]
        return verdict["verdict"], verdict["measured"], verdict["matches"], len(pulled)

    def ruling(self, samples):
        return self.verdict(samples)[0]


@pytest.fixture(params=itertools.product(KINDS, range(12)), ids="{0[0]}-{0[1]}".format)
def fleet(request, tmp_path):
    return Fleet(*request.param, tmp_path)


def test_a_whole_healthy_campaign_passes_and_accuses_nothing(fleet):
    ruling, _, matches, suspects = fleet.verdict(fleet.samples)
    assert (ruling, matches, suspects) == ("PASS", len(fleet.samples), 0)


def test_hardware_with_no_evidence_never_passes(fleet):
    for pieces in fleet.random.sample(fleet.hardware(), 6):
        assert fleet.ruling(fleet.without(pieces)) == "NOT TESTED", pieces


def test_hardware_that_misses_in_every_launch_never_passes(fleet):
    for pieces in fleet.random.sample(fleet.hardware(), 6):
        assert fleet.ruling(fleet.slowed(pieces)) == "FAIL", pieces


def test_up_to_two_thirds_slow_never_pass_a_percentage(fleet):
    fleet.percent = True
    groups = [[[piece] for piece in fleet.pieces]]
    if fleet.kind != "halves":  # There, two thirds of the nodes can slow every pair alike.
        groups.append(fleet.hardware()[: len(fleet.hosts)])
    for group in groups:
        most = 2 * len(group) // 3
        for count in (most, fleet.random.randint(1, most)):
            slow = {piece for pieces in fleet.random.sample(group, count) for piece in pieces}
            assert fleet.ruling(fleet.slowed(slow)) == "FAIL", slow


def test_strangers_never_make_a_pass(fleet):
    fleet.listed = True
    others = [f"login{number}" for number in range(len(fleet.hosts))]
    pieces = fleet.pieces_of(others)
    if fleet.kind in ("halves", "all pairs"):
        pieces += list(zip(others, fleet.hosts, strict=True))
    for speed in (1, 0.5, 1):
        flawed = fleet.flawed()
        assert fleet.ruling(flawed) != "PASS"
        assert fleet.ruling(flawed + fleet.measure(pieces, speed)) != "PASS"
    assert fleet.ruling(fleet.samples + fleet.measure(pieces)) == "PASS"


def test_another_cluster_never_makes_a_pass(fleet):
    old = [replace(s, cluster="old") for s in fleet.measure(fleet.pieces, launches=range(9, 14))]
    for _ in range(3):
        assert fleet.ruling(fleet.flawed() + old) != "PASS"


def test_the_order_of_files_and_the_spelling_of_hosts_change_nothing(fleet):
    def spell(host):
        return fleet.random.choice(SPELLINGS)(host)

    for samples in (fleet.samples, fleet.flawed(), fleet.flawed()):
        plain = fleet.verdict(samples)
        assert fleet.verdict(samples, shuffle=True) == pytest.approx(plain)
        assert fleet.verdict(samples, spell=spell) == pytest.approx(plain)


@pytest.mark.parametrize("kind", ["halves", "all pairs"])
@pytest.mark.parametrize("seed", range(12))
def test_which_end_a_term_names_changes_nothing(tmp_path, kind, seed):
    fleet = Fleet(kind, seed, tmp_path)
    fleet.percent, fleet.subjects = False, ""
    a, b = piece = fleet.random.choice(fleet.pieces)
    for samples, ruling in ((fleet.samples, "PASS"), (fleet.slowed([piece]), "FAIL")):
        turned = [replace(sample, piece=sample.piece[::-1]) for sample in samples]
        for terms in (f"host={a}", f"host={b}", f"host={a} peer={b}"):
            swapped = terms.replace("peer", "_").replace("host", "peer").replace("_", "host")
            verdicts = {fleet.verdict(s, w) for s in (samples, turned) for w in (terms, swapped)}
            assert [verdict[0] for verdict in verdicts] == [ruling]
