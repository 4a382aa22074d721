"""Stripes, hints and locks, on file systems that a shim stands in for."""

import struct

import pytest

from support.launch import is_intel_mpi, is_mpich, run_json

MIB = 2**20
needs_romio = pytest.mark.skipif(not is_mpich(), reason="needs ROMIO")


def plain(count, size=MIB, magic=0x0BD10BD0):
    return struct.pack("<II16xIHH", magic, 1, size, count, 0) + bytes(24 * count)


def progressive(*parts):
    """Each part is its end, whether it has been instantiated, and its plain layout."""
    entries, layouts, start = b"", b"", 0
    for end, is_used, layout in parts:
        offset = 32 + 48 * len(parts) + len(layouts)
        entries += struct.pack("<IIQQII16x", 1, 0x10 * is_used, start, end, offset, len(layout))
        layouts, start = layouts + layout, end
    return struct.pack("<I10xH16x", 0x0BD60BD0, len(parts)) + entries + layouts


@pytest.fixture
def on_lustre(nc4, tmp_path):
    def launch(layout, **changes):
        (tmp_path / "layout").write_bytes(layout)
        done = nc4(env={"DISK_LAYOUT": tmp_path / "layout"}, **changes)
        assert done.status == 0
        return done

    return launch


@pytest.mark.parametrize(
    ("layout", "count"),
    [
        (plain(1), 1),
        (plain(8, magic=0x0BD30BD0), 8),
        # The file has some 200 kB.
        (progressive((65536, 1, plain(1)), (MIB, 1, plain(4)), (2**64 - 1, 0, plain(9))), 4),
        (progressive((MIB, 1, plain(1)), (2**64 - 1, 0, plain(9))), 1),
        (progressive((MIB, 1, plain(1)))[:90], None),
    ],
    ids=["one", "pool", "progressive", "first part", "cut short"],
)
def test_the_real_stripes_are_recorded_and_a_single_one_gets_a_warning(on_lustre, layout, count):
    done = on_lustre(layout)
    (result,) = done.results
    assert result["details"].get("stripe_count") == count
    assert result["details"].get("stripe_bytes") == (count and MIB)
    assert ("single-stripe" in result["labels"]) == ("lfs setstripe" in done.stderr) == (count == 1)


def test_one_stripe_for_each_rank_s_own_file_gets_no_warning(on_lustre):
    (result,) = on_lustre(plain(1), files="per-rank").results
    assert result["details"]["stripe_count"] == 1
    assert "single-stripe" not in result["labels"]


def test_a_striping_hint_counts_as_taken_only_if_the_file_shows_it(nc4, on_lustre):
    results = on_lustre(plain(4), hint="striping_factor=4,striping_factor=8").results
    assert ["hint-ignored" in result["labels"] for result in results] == [False, True]
    (result,) = nc4(hint="striping_factor=4").results
    assert ("hint-ignored" in result["labels"]) == (result["details"].get("stripe_count") != 4)


@needs_romio
def test_a_relative_romio_hints_file_is_found_under_dir(flags, tmp_path):
    (tmp_path / "hints").write_text("cb_buffer_size 131072\n")
    env = {"ROMIO_HINTS": "hints"}
    (result,) = run_json("nc4_parallel_io", *flags(), ranks=2, cwd=tmp_path, env=env).results
    assert "cb_buffer_size=131072" in result["details"]["hints"].split()


@needs_romio
@pytest.mark.parametrize("fault", ["no_locks", "none"])
def test_without_locks_only_a_case_that_asks_for_sieving_is_skipped(nc4, folder, fault):
    case = {"layout": "source", "access": "independent,collective", "env": {"DISK_FAULT": fault}}
    done = nc4(**case, chunks="contiguous,halves")
    if fault == "no_locks" and is_intel_mpi():  # It locks whatever the hints say, and aborts.
        assert (done.status, done.results) == (1, [])
        assert "fcntl locks fail" in done.stderr
        return
    assert done.status == 0
    assert [r["status"] for r in done.results] == ["verified"] * 4
    for result in done.results:
        assert ("no-locks" in result["labels"]) == (fault == "no_locks")
        assert ("romio_ds_write=disable" in result["details"]["hints"]) == (fault == "no_locks")
    sieved = nc4(**case, hint="romio_ds_write=enable")
    assert {r["status"] for r in sieved.results} == {"verified" if fault == "none" else "skipped"}
    assert sieved.records("end")
    assert not list(folder.iterdir())


@needs_romio
@pytest.mark.parametrize(("buffering", "labelled"), [("disable", False), ("enable", True)])
def test_a_node_whose_data_another_one_reads_is_labelled(nc4, buffering, labelled):
    hints = ["cb_nodes=1", "romio_cb_write=disable", f"romio_cb_read={buffering}"]
    flags = [f"--hint={hint}" for hint in hints]
    (result,) = nc4(*flags, nodes=2, grid="1024x1024", access="collective").results
    assert ("few-clients" in result["labels"]) == labelled
