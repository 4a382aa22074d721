import array
import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.launch import SANITIZED, command_line, finish, preload, program, run, run_json, start

NAME = "nc4_parallel_io"
PHASES = ["create", "define", "put", "sync", "close"]
EVERYTHING = {
    "workload": "checkpoint,analysis",
    "layout": "source,tuned",
    "access": "independent,collective",
    "layer": "netcdf,hdf5,mpiio",
}


def verified(done):
    assert done.status == 0
    assert done.results
    assert {result["status"] for result in done.results} == {"verified"}
    return done.results


def values_in(ncdump, result, variable):
    text = ncdump("-p", "9", "-v", variable, result["details"]["file"])
    return [float(word) for word in text.split(f" {variable} =")[1].split(";")[0].split(",")]


@pytest.mark.parametrize("ranks", [1, 2, 3, 8])
def test_every_layout_and_layer_verifies_on_an_uneven_grid(nc4, folder, ranks):
    done = nc4(ranks=ranks, grid="2x3x7x11", chunks="contiguous,halves", **EVERYTHING)
    checkpoints, analyses = 2 * 2 * 3 * 2, 2 * 2
    assert len(verified(done)) == checkpoints + analyses
    assert {result["case"]["ranks"] for result in done.results} == {ranks}
    assert not list(folder.iterdir())


def test_ranks_with_nothing_to_write_still_take_part(nc4):
    done = nc4(ranks=5, grid="2x1x2x2", chunks="contiguous,step", unlimited="no,yes", **EVERYTHING)
    assert all("idle-ranks" in result["labels"] for result in verified(done))


@pytest.mark.parametrize(("chunks", "labelled"), [("slab", False), ("whole", True)])
def test_a_node_whose_data_another_one_writes_is_labelled(nc4, chunks, labelled):
    done = nc4(nodes=2, grid="1024x1024", access="collective", chunks=chunks, deflate=1)
    assert ("few-clients" in verified(done)[0]["labels"]) == labelled


@pytest.mark.parametrize(
    ("second", "verdict"), [("cb_buffer_size", "PASS"), ("cb_nodes", "NOT TESTED")]
)
def test_a_clause_does_not_pass_on_one_of_a_hint_s_two_values(nc4, tmp_path, second, verdict):
    case = "workload=checkpoint grid=61x40 variables=2 layout=tuned access=independent cache=32"
    case += f" chunks=contiguous hint=cb_nodes=1,{second}=4096"
    (tmp_path / "limits.csv").write_text(
        "id,miniapp,where,metric,stat,op,limit,unit,allow\n"
        f'IO,nc4_parallel_io,"{case}",write_time,median,<=,1000,s,in-memory\n'
    )
    done = nc4("--limits", tmp_path / "limits.csv", grid=None)
    assert done.records("verdict")[0]["verdict"] == verdict


def test_a_coarse_clock_is_labelled(flags):
    for step, labelled in [(1, False), (1_000_000_000, True)]:
        done = run_json(
            NAME, *flags(), ranks=2, shims=["coarse_clock"], env={"CLOCK_STEP_NS": step}
        )
        assert ("clock-bound" in verified(done)[0]["labels"]) == labelled


@pytest.mark.parametrize(("columns", "verdict"), [(3, "PASS"), (2, "NOT TESTED")])
def test_a_node_with_nothing_to_write_is_not_tested(nc4, tmp_path, columns, verdict):
    case = f"workload=checkpoint grid=61x{columns} variables=2 layout=source access=independent"
    (tmp_path / "limits.csv").write_text(
        "id,miniapp,where,metric,stat,op,limit,unit,allow\n"
        f"IO,nc4_parallel_io,{case} chunks=contiguous cache=32,write_time,median,<=,1000,s,in-memory\n"
    )
    done = nc4("--limits", tmp_path / "limits.csv", ranks=4, nodes=2, grid=None, layout=None)
    assert ("idle-nodes" in done.results[0]["labels"]) == (verdict != "PASS")
    assert done.records("verdict")[0]["verdict"] == verdict


def test_hundreds_of_variables(nc4):
    (result,) = verified(nc4(grid="3x5", variables=300))
    assert result["details"]["payload_bytes"] == 300 * 3 * 5 * 4


def test_slabs_that_take_several_calls_verify_when_ranks_differ_in_their_number(nc4):
    # 1025 rows of 1024 floats are just over the 4 MiB of one call, and 1024 rows are not.
    verified(nc4(grid="2049x1024", variables=1, access="collective", layer=EVERYTHING["layer"]))


def test_bandwidth_is_the_payload_over_the_time(nc4, folder):
    (result,) = verified(nc4(samples=3))
    for verb in ("write", "read"):
        rate, time = (result["metrics"][f"{verb}_{kind}"] for kind in ("bandwidth", "time"))
        assert rate["samples"] == 3
        assert rate["mean"] * time["mean"] == pytest.approx(2 * (2 * 2 * 64 * 96) * 4)
    assert result["subject"] == {"path": str(folder.resolve())}


def test_the_phases_add_up_to_the_median_write_time(nc4):
    (result,) = verified(nc4(samples=4))
    total = sum(result["details"][f"{phase}_time"] for phase in PHASES)
    assert total == pytest.approx(result["metrics"]["write_time"]["median"])


def test_the_write_time_includes_the_slowest_ranks_sync(nc4):
    (result,) = verified(nc4(env={"DISK_FAULT": "slow_sync", "DISK_RANK": 1}))
    assert result["metrics"]["write_time"]["best"] > 0.6  # 0.3 s in netCDF's sync, and in ours


def test_a_larger_cache_reads_each_chunk_once_instead_of_once_a_level(nc4, tmp_path):
    def chunk_reads(layer, cache):
        log = tmp_path / f"{layer}-{cache}"
        case = {"workload": "analysis", "access": "collective", "chunks": "step", "layer": layer}
        (result,) = verified(
            nc4(ranks=1, grid="1x30x100x100", cache=cache, **case, env={"DISK_LOG": log})
        )
        assert "cache-unused" not in result["labels"]
        return log.read_text().split().count("read")

    for layer in ("netcdf", "hdf5"):
        assert chunk_reads(layer, 1) - chunk_reads(layer, 2) == 2 * (30 - 1)


def test_cache_32_alone_has_rows_where_it_acts_and_rows_where_it_cannot(folder):
    done = run_json(NAME, "--cache", 32, "--grid", "4x3x20x20", ranks=2, cwd=folder)
    unused = {(r["case"]["workload"], "cache-unused" in r["labels"]) for r in verified(done)}
    assert unused == {("checkpoint", True), ("analysis", False)}


def test_a_read_is_labelled_when_eviction_does_not_work(nc4):
    done = nc4(env={"DISK_FAULT": "sticky_cache"})
    (result,) = verified(done)
    assert "maybe-cached" in result["labels"]
    assert result["details"]["cached_fraction"] > 0.5
    assert "memory" in done.stderr


def file_system_of(path):
    return subprocess.check_output(["findmnt", "-no", "FSTYPE", "-T", path], text=True).split()[-1]


def test_a_read_from_a_local_disk_is_cold(nc4, folder):
    if file_system_of(folder) not in ("ext4", "xfs"):
        pytest.skip("needs a local disk")
    (result,) = verified(nc4())
    assert result["details"]["filesystem"] == file_system_of(folder)
    assert "maybe-cached" not in result["labels"]


def test_figures_from_tmpfs_are_labelled(nc4):
    if file_system_of("/dev/shm") != "tmpfs":
        pytest.skip("needs a tmpfs")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        (result,) = verified(nc4(dir=memory))
    assert {"in-memory", "maybe-cached"} <= set(result["labels"])
    assert result["details"]["filesystem"] == "tmpfs"


def test_across_nodes_a_rank_reads_what_another_node_wrote(nc4):
    (result,) = verified(nc4(ranks=4, nodes=2))
    assert result["case"]["nodes"] == 2
    assert result["details"]["read_from"] == "other-node"


def test_small_slabs_are_labelled_and_per_rank_is_the_remedy(nc4):
    small, grown = nc4(), nc4(per_rank="8MiB", ranks=3)
    assert "small-slabs" in small.results[0]["labels"]
    assert "--per-rank" in small.stderr
    assert "small-slabs" not in verified(grown)[0]["labels"]
    assert 1 <= grown.results[0]["details"]["payload_bytes"] / (3 * 8 * 2**20) < 1.01


def test_repeated_hints_make_one_case_and_reach_mpi_io(nc4):
    (result,) = verified(nc4("--hint", "cb_buffer_size=65536", "--hint", "no_such_hint=1"))
    assert result["case"]["hint"] == "cb_buffer_size=65536,no_such_hint=1"
    assert "cb_buffer_size=65536" in result["details"]["hints"].split()


def test_the_compression_ratio_is_the_payload_over_the_files_size(nc4):
    case = {"access": "collective", "chunks": "step", "grid": "1x2x361x540"}
    details = verified(nc4(deflate=1, keep=True, **case))[0]["details"]
    ratio = 2 * (2 * 361 * 540) * 4 / os.path.getsize(details["file"])
    assert details["compression_ratio"] == pytest.approx(ratio)
    assert 1.5 < ratio < 4


def test_a_kept_file_has_the_shape_and_chunks_that_were_asked_for(nc4, ncdump):
    chunks = {"step": "1, 3, 61, 40", "halves": "2, 2, 31, 20", "whole": "4, 3, 61, 40"}
    chunks |= {"slab": "1, 3, 61, 20", "2x1x7x9": "2, 1, 7, 9"}
    done = nc4(grid="4x3x61x40", layout="source", chunks=",".join(chunks), keep=True)
    for result in verified(done):
        header = ncdump("-hs", result["details"]["file"])
        assert re.findall(r"\t(\w+) = (\d+) ;", header) == [
            ("time", "4"),
            ("level", "3"),
            ("lat", "61"),
            ("lon", "40"),
        ]
        assert "int field_1(time, level, lat, lon)" in header
        assert f"field_1:_ChunkSizes = {chunks[result['case']['chunks']]} ;" in header
        assert '_Format = "netCDF-4"' in header
        assert "_NoFill" not in header


def test_a_kept_file_shows_unlimited_time_deflate_and_no_fill(nc4, ncdump):
    done = nc4("--unlimited", access="collective", chunks="step", deflate=3, keep=True)
    header = ncdump("-hs", verified(done)[0]["details"]["file"])
    assert "time = UNLIMITED ; // (2 currently)" in header
    assert "float field_0(" in header
    assert "field_0:_DeflateLevel = 3" in header
    assert 'field_0:_NoFill = "true"' in header


@pytest.mark.parametrize(("layout", "code"), [("source", "i"), ("tuned", "f")])
def test_ncdump_finds_the_values_that_plain_mpi_io_writes(nc4, ncdump, layout, code):
    def kept(layer):
        return verified(nc4(grid="2x3x5x7", ranks=3, layout=layout, layer=layer, keep=True))[0]

    raw = array.array(code, Path(kept("mpiio")["details"]["file"]).read_bytes())
    for result in (kept("netcdf"), kept("hdf5")):
        values = values_in(ncdump, result, "field_0") + values_in(ncdump, result, "field_1")
        assert array.array("f", values) == raw  # A float keeps the source's ints exactly.
    assert len(raw) == 2 * 2 * 3 * 5 * 7
    assert len(set(raw)) > len(raw) / 2


def test_storage_that_compresses_gains_nothing(nc4):
    done = nc4(grid="1x4x256x256", variables=1, layout="tuned", layer="mpiio", keep=True)
    data = Path(verified(done)[0]["details"]["file"]).read_bytes()
    assert len(lzma.compress(data, preset=0)) > 0.99 * len(data)


def test_keep_says_where_and_leaves_one_file_a_case(flags, folder):
    done = run(NAME, *flags(keep=True, layout="source,tuned", samples=2), ranks=2)
    files = list(folder.iterdir())
    assert [file.suffix for file in files] == [".nc", ".nc"]
    assert files[0].name[: len(NAME) + 17] in "".join(done.stdout.split())


def test_two_jobs_share_a_directory_and_leave_other_files_alone(flags, folder):
    (folder / "tst_nc4perf.nc").write_text("precious")
    command = command_line(NAME, *flags(samples=10), ranks=2)
    assert [finish(job).status for job in [start(command), start(command)]] == [0, 0]
    assert [(f.name, f.read_text()) for f in folder.iterdir()] == [("tst_nc4perf.nc", "precious")]


def test_a_directory_may_look_like_an_mpi_io_prefix_or_a_url(nc4, folder):
    odd = folder / "nfs:a b" / "#mode=zarr"
    odd.mkdir(parents=True)
    verified(nc4(dir=odd))


def test_a_relative_out_is_not_under_dir(flags, tmp_path, folder):
    assert run(NAME, *flags(out="results"), cwd=tmp_path).status == 0
    assert len(list(tmp_path.glob("results/*.jsonl"))) == 1
    assert not list(folder.iterdir())


def test_the_table_fits_and_ends_with_the_best_settings(flags):
    changes = EVERYTHING | {"chunks": "step", "cache": "1,32", "samples": 5}
    done = run(NAME, *flags(**changes), ranks=2)
    assert max(map(len, done.stdout.splitlines())) <= 100
    assert any(line.split()[-5:] == PHASES for line in done.stdout.splitlines())
    assert re.search(
        r"Best read.* (times|within noise of) the source's.*RESULT: VERIFIED",
        " ".join(done.stdout.split()),
    )


def planned(*arguments):
    done = run(NAME, "--dry-run", "--format", "json", *arguments)
    assert done.status == 0
    return [record["case"] for record in done.records("case")]


def test_classic_is_the_sources_42_cases():
    cases = planned("--preset", "classic")
    assert len(cases) == 3 * 2 * (3 + 4)
    assert {case["grid"] for case in cases} == {"61x40", "4x3x61x40"}


def test_production_is_the_grid_in_the_sources_comments():
    assert {case["grid"] for case in planned("--preset", "production")} == {"4x72x361x540"}


def test_an_analysis_takes_chunks_that_span_time_only_when_asked():
    assert {case["chunks"] for case in planned("--workload", "analysis")} == {"step"}
    assert planned("--workload", "analysis", "--chunks", "whole")


@pytest.mark.parametrize(("limit", "status"), [("1,B/s", 0), ("1000,TB/s", 5)])
def test_a_contract_judges_the_write_bandwidth(folder, tmp_path, limit, status):
    where = "workload=checkpoint grid=8x8 cache=32 layout=tuned chunks=slab nodes>=1"
    (tmp_path / "limits.csv").write_text(
        "id,miniapp,where,metric,stat,op,limit,unit\n"
        f"IO-1,{NAME},{where},write_bandwidth,mean,>=,{limit}\n"
    )
    assert run(NAME, "--limits", tmp_path / "limits.csv", ranks=2, cwd=folder).status == status


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need memory of their own")
def test_memory_does_not_grow_with_the_file(flags):
    command = command_line(NAME, *flags(grid="8x1000x1000", variables=10), ranks=1)
    peak_of_children = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"
    )
    done = finish(start([sys.executable, "-c", peak_of_children, *command]))
    slab = 8 * 1000 * 1000 * 4
    assert slab < int(done.last_line) < 2 * slab + 200e6 < 10 * slab


def test_srun_with_cache_32(slurm, folder):
    shutil.copy(program(NAME), folder)
    patient = {"LD_PRELOAD": preload("yield_when_idle")}
    done = slurm.run(["srun", "-n", 2, f"./{NAME}", "--cache", 32], cwd=folder, env=patient)
    assert done.status == 0
    assert "2 ranks" in done.stdout
    words = " ".join(done.stdout.split())
    assert words.count("cannot tell a gain from noise") == words.count("Best ") == 3
    assert " times " not in words
    assert done.last_line.startswith("RESULT: VERIFIED")
    assert [file.name for file in folder.iterdir()] == [NAME]
