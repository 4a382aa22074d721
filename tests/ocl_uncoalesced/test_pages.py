import re
from pathlib import Path

import pytest

from ocl_uncoalesced.runs import NAME, flags, statuses
from support.launch import run

KIB, MIB = 1 << 10, 1 << 20
REAL_SIZE = Path("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")


def advised(env, kernel="tuned", size=64 * KIB):
    """The (start, bytes) of each range that one case advises to be huge."""
    done = run(NAME, *flags(kernel=kernel, size=size), shims=["huge_page_size"], env=env)
    assert statuses(done) == ["verified"]
    found = re.findall(r"MADV_HUGEPAGE start=(\d+) bytes=(\d+)", done.stderr)
    return [(int(start), int(length)) for start, length in found]


@pytest.mark.skipif(not REAL_SIZE.exists(), reason="this kernel has no transparent huge pages")
def test_the_tuned_input_is_aligned_to_this_kernels_huge_pages():
    ((start, length),) = advised({})
    assert start % int(REAL_SIZE.read_text()) == 0
    assert 64 * KIB <= length <= 2 * MIB


def test_a_small_input_is_aligned_to_a_huge_page_of_512_mib_and_does_not_fill_it():
    ((start, length),) = advised({"HUGE_PAGE_BYTES": 512 * MIB})
    assert (start % (512 * MIB), length) == (0, 64 * KIB)


@pytest.mark.parametrize(
    ("page", "size", "expected"),
    [(2 * MIB, 64 * KIB, 2 * MIB), (4 * MIB, 2 * MIB, 2 * MIB), (4 * MIB, 3 * MIB, 4 * MIB)],
)
def test_the_last_huge_page_is_filled_where_that_adds_under_2_mib(page, size, expected):
    ((start, length),) = advised({"HUGE_PAGE_BYTES": page}, size=size)
    assert (start % page, length) == (0, expected)


def test_the_other_kernels_take_the_drivers_memory():
    assert advised({}, kernel="uncoalesced") == []
