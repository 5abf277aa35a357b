"""Real build systems, and a real project, with nothing changed but CC and CXX."""
import re
import shutil
from pathlib import Path

import pytest

from support import CC, CXX, TARGETS, fuzz, run, saved

COMPILERS = {"CC": str(CC), "CXX": str(CXX)}
RECIPES = {
    "cmake": ["cmake -S . -B built -G Ninja", "ninja -C built", "ctest --test-dir built"],
    "meson": ["meson setup built", "meson test -C built", "ninja -C built"],
    "autotools": ["autoreconf -i", "./configure", "make check"],
}


@pytest.mark.parametrize("system, env", [("cmake", {}), ("meson", {}), ("autotools", {}),
                                         ("meson", {"AFL_USE_ASAN": "1"})])
def test_build_system(tmp_path, system, env):
    project = shutil.copytree(TARGETS / "wrapper/project", tmp_path / "project")
    for command in RECIPES[system]:
        run(*command.split(), cwd=project, env={**COMPILERS, **env})
    harness, = project.glob("**/harness")
    assert "libcount.so" in run("ldd", harness).stdout
    done = fuzz(tmp_path, harness, executions=300_000, seeds=[b"((a"],
                env={"AFL_BENCH_UNTIL_CRASH": "1"})
    assert saved(done.instance, "crashes") and (done.instance / "ijon_max/7").exists()


def test_libiberty_passes_its_own_tests(tmp_path):
    """Most of them check its demanglers against known answers."""
    archive, = Path("/usr/src/binutils").glob("binutils-*.tar.*")
    parts = "libiberty include config.guess config.sub install-sh mkinstalldirs move-if-change"
    run("tar", "xf", archive, "--strip-components=1", "--wildcards", "--no-wildcards-match-slash",
        *(f"*/{part}" for part in parts.split()), cwd=tmp_path)
    project = tmp_path / "libiberty"
    run("./configure", cwd=project)  # Its hundreds of probes are quicker with the usual cc.
    output = run("make", "all", "check", f"CC={CC}", cwd=project).stdout
    assert sum(map(int, re.findall(r"(\d+) tests, 0 failures", output))) > 500
    assert "FAIL" not in output
    assert "sp_edges" in run("readelf", "-SW", project / "testsuite/test-demangle").stdout
