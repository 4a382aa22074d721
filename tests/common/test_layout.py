"""The layout that docs/architecture.md describes."""

import re

import pytest

from support.launch import SOURCE

CORE = ["base", "timing", "arguments", "results"]
LAYERS = [*CORE, "contract", "run", "mpi"]
MINIAPPS = ["mpi_pingpong", "pgas_gather", "nc4_parallel_io", "kokkos_umap", "ocl_uncoalesced"]
ROLES = ["main", "options", "experiment", "sweep", "benchmark", "verify", "results"]


def sources(*folders):
    found = [path for folder in folders for path in (SOURCE / folder).rglob("*.[ch]pp")]
    assert found
    return found


def includes(*folders):
    texts = [path.read_text() for path in sources(*folders)]
    return {name for text in texts for name in re.findall(r'#\s*include\s*[<"](.+?)[>"]', text)}


def ours(names):
    return {name for name in names if (SOURCE / name).exists()}


def test_every_file_of_common_is_in_a_layer():
    folders = {path.relative_to(SOURCE / "common").parts[0] for path in sources("common")}
    assert folders - {"cmake"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_itself_and_those_above_it(layer):
    allowed = tuple(f"common/{above}/" for above in LAYERS[: LAYERS.index(layer) + 1])
    names = includes(f"common/{layer}")
    assert [name for name in ours(names) if not name.startswith(allowed)] == []
    assert [name for name in names if name.startswith(".")] == []


def test_the_core_knows_no_threads():
    threads = {"thread", "mutex", "atomic", "future", "condition_variable", "pthread.h", "omp.h"}
    assert includes(*(f"common/{layer}" for layer in CORE)) & threads == set()


def test_only_the_last_layer_knows_mpi():
    assert [layer for layer in LAYERS if "mpi.h" in includes(f"common/{layer}")] == ["mpi"]


@pytest.mark.parametrize(("layers", "most"), [(CORE, 2300), (LAYERS, 5466)])
def test_common_stays_small(layers, most):
    folders = [f"common/{layer}" for layer in layers]
    assert sum(path.read_text().count("\n") for path in sources(*folders)) <= most


@pytest.mark.parametrize("program", [*MINIAPPS, "acceptance"])
def test_a_program_includes_only_its_own_files_and_common(program):
    assert {name.split("/")[0] for name in ours(includes(program))} == {program, "common"}


@pytest.mark.parametrize("miniapp", MINIAPPS)
def test_a_miniapp_has_the_skeleton(miniapp):
    present = {path.stem for path in (SOURCE / miniapp).glob("*.[ch]pp")}
    assert [role for role in ROLES if role not in present] == []
