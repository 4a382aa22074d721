"""Which parts need OpenSSL, and what a build does without it."""

import pytest

from support.launch import BUILD, CONFIGURATION, SOURCE, finish, program, start

MINIAPPS = ["mpi_pingpong", "pgas_gather", "nc4_parallel_io", "kokkos_umap", "ocl_uncoalesced"]
BUILT = [name for name in MINIAPPS if (BUILD / "bin" / name).exists()]
NO_OPENSSL = "-DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=ON"


def configure(source, build, *settings):
    stack = [
        f"-DCMAKE_PREFIX_PATH={CONFIGURATION['prefix_path']}",
        f"-DMPI_CXX_COMPILER={CONFIGURATION['mpi_compiler']}",
    ]
    return finish(start(["cmake", "-S", source, "-B", build, *stack, *settings]))


def targets(build):
    return finish(start(["cmake", "--build", build, "--target", "help"])).stdout


@pytest.mark.parametrize("name", BUILT)
def test_a_miniapp_alone_does_not_look_for_openssl(tmp_path, name):
    assert configure(SOURCE / name, tmp_path).status == 0
    assert "OPENSSL_" not in (tmp_path / "CMakeCache.txt").read_text()


def test_signoff_is_left_out_with_the_cause_until_openssl_is_there(tmp_path):
    program("signoff")
    parts = "-DSHAKEDOWN_PARTS=acceptance"
    done = configure(SOURCE, tmp_path, parts, NO_OPENSSL)
    assert done.status == 0
    assert "Leaving out acceptance: signoff needs OpenSSL" in " ".join(done.stderr.split())
    assert "signoff" not in targets(tmp_path)

    done = configure(SOURCE, tmp_path, "-DCMAKE_DISABLE_FIND_PACKAGE_OpenSSL=OFF")
    assert (done.status, done.stderr) == (0, "")
    assert "signoff" in targets(tmp_path)
    assert "OPENSSL_" in (tmp_path / "CMakeCache.txt").read_text()


@pytest.mark.parametrize(
    ("folder", "settings"),
    [("acceptance", []), (".", ["-DSHAKEDOWN_PARTS=acceptance", "-DSHAKEDOWN_REQUIRE_ALL=ON"])],
)
def test_missing_openssl_is_an_error_where_signoff_is_required(tmp_path, folder, settings):
    program("signoff")
    done = configure(SOURCE / folder, tmp_path, NO_OPENSSL, *settings)
    assert done.status != 0
    assert "libssl-dev" in done.stderr
