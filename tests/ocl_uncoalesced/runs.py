"""Short runs. Most share one case, since PoCL compiles a kernel anew for each."""

from support.launch import run

NAME = "ocl_uncoalesced"
SHIMS = ["ocl_uncoalesced_faults"]


def flags(**changes):
    """flags(size="1MiB", kernel=None) changes one flag of the shared case, and drops another."""
    given = {"kernel": "uncoalesced", "size": "64KiB", "samples": 2, "format": "json"} | changes
    pairs = [(name, value) for name, value in given.items() if value is not None]
    return [word for name, value in pairs for word in ("--" + name.replace("_", "-"), value)]


def measure(faults=None, ranks=None, **changes):
    """`faults` are the variables that faults.cpp reads."""
    return run(NAME, *flags(**changes), shims=SHIMS if faults else (), env=faults, ranks=ranks)


def statuses(done):
    return [result["status"] for result in done.results]


def contract(folder, where, limit):
    path = folder / "limits.csv"
    path.write_text(
        "id,miniapp,where,metric,stat,op,limit,unit\n"
        f"GPU-1,{NAME},kernel=uncoalesced size=64KiB {where},bandwidth,median,>=,{limit},B/s\n"
    )
    return path
