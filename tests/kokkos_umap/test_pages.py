import re
from pathlib import Path

import pytest

from support.launch import run_json

MIB = 1 << 20
REAL_SIZE = Path("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")

pytestmark = pytest.mark.usefixtures("openmp")


def advised(table, env):
    """The (start, bytes) of each range that a warm-up and two samples advise to be huge."""
    flags = f"--table {table} --keys far --capacity 1000 --samples 2"
    finished = run_json("kokkos_umap", *flags.split(), shims=["huge_page_size"], env=env)
    assert [result["status"] for result in finished.results] == ["verified"]
    found = re.findall(r"MADV_HUGEPAGE start=(\d+) bytes=(\d+)", finished.stderr)
    return [(int(start), int(length)) for start, length in found]


def assert_each_table_starts_a_page_and_is_not_rounded_up(ranges, page):
    table_bytes = 8 * (2 * 1000 + 2)  # two slots for each key, and two more words
    assert [(start % page, length) for start, length in ranges] == [(0, table_bytes)] * 3


@pytest.mark.skipif(not REAL_SIZE.exists(), reason="this kernel has no transparent huge pages")
def test_flat_is_aligned_to_this_kernels_huge_pages():
    page = int(REAL_SIZE.read_text())
    assert_each_table_starts_a_page_and_is_not_rounded_up(advised("flat", {}), page)


def test_flat_is_aligned_to_huge_pages_of_512_mib():
    ranges = advised("flat", {"HUGE_PAGE_BYTES": 512 * MIB})
    assert_each_table_starts_a_page_and_is_not_rounded_up(ranges, 512 * MIB)


def test_unordered_takes_the_memory_that_kokkos_gives_it():
    assert advised("unordered", {}) == []
