"""afl-sp away from its checkout: installed, moved, packaged and cloned."""
import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from support import ROOT, TESTCASES, make_seeds, run, saved

VERSION = re.search(r'VERSION "(.*)"', (ROOT / "sp_base/version.h").read_text())[1]
TOOLS = [path.stem.split("-")[-1] for path in (ROOT / "sp_tools").glob("afl-*.c")]
OWN_NAMES = sorted(f"afl-sp-{name}" for name in ("cc", "c++", "fuzz", *TOOLS))


@pytest.fixture
def public():
    """A folder that any user can enter, which pytest's are not."""
    with tempfile.TemporaryDirectory(prefix="afl-sp ") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def make(*words):
    run("make", "-C", ROOT, *words)


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_symlink() or path.is_file()}


def solve_the_maze(public, compiler, fuzzer):
    """As a user who is not root, and with nothing in PATH while fuzzing."""
    work = shutil.copytree(TESTCASES / "challenges", public / "work")
    work.chmod(0o777)
    user = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
    command = run(compiler, "-O2", "-fsanitize=fuzzer", "maze.c", "-o", "maze", cwd=work,
                  env={"AFL_DEBUG": "1"}, **user).stdout
    assert "afl-sp-llvm" in command and f"{ROOT}/" not in command
    run(fuzzer, "-i", make_seeds(work), "-o", "out", "-s", 1, "-E", 30_000_000, "--", "./maze",
        cwd=work, env={"AFL_BENCH_UNTIL_CRASH": "1", "PATH": "/nonexistent"}, **user)
    assert saved(work / "out/default", "crashes")


def test_a_moved_prefix(public):
    make("install", f"PREFIX={public}/first")
    prefix = (public / "first").rename(public / "it's moved")
    assert all(path.exists() for path in files_in(prefix)), "a link is broken"
    programs = prefix / "lib/afl-sp/bin"
    solve_the_maze(public, programs / "afl-clang-fast", programs / "afl-fuzz")


def test_programs_have_manuals_and_uninstall_leaves_only_what_is_not_ours(tmp_path):
    theirs = tmp_path / "opt/bin/afl-fuzz"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("AFL++")
    place = (f"DESTDIR={tmp_path}", "PREFIX=/opt")
    make("install", *place)
    make("install", *place)
    assert sorted(os.listdir(theirs.parent)) == ["afl-fuzz", *OWN_NAMES]
    for name in OWN_NAMES:
        assert VERSION in run(theirs.parent / name, "--version").stdout
        page = (tmp_path / f"opt/share/man/man1/{name}.1").read_text()
        assert re.search(r'^\.SH "?SYNOPSIS', page, re.M) and r"\-" in page
    home = tmp_path / "opt/lib/afl-sp"
    assert all((home / f"man/man1/{name}.1").exists() for name in os.listdir(home / "bin"))
    make("uninstall", *place)
    assert files_in(tmp_path) == {theirs} and theirs.read_text() == "AFL++"


def test_the_debian_package(public):
    make("deb")
    package, = (ROOT / "build").glob(f"afl-sp_{VERSION}_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends").stdout
    assert "libjansson" in depends and "clang" not in depends and "llvm" not in depends
    recommends = run("dpkg-deb", "--field", package, "Recommends").stdout
    assert "clang-" in recommends and "graphviz" in recommends
    plan = run("apt-get", "--simulate", "--no-install-recommends", "install", package).stdout
    assert "Remv" not in plan

    root = public / "root"
    run("dpkg-deb", "--extract", package, root)
    ours = {f"/{path.relative_to(root)}".removesuffix(".gz") for path in files_in(root)}
    theirs = {path.removesuffix(".gz") for path in run("dpkg", "-L", "afl++").stdout.splitlines()}
    assert "/usr/bin/afl-fuzz" in theirs and not ours & theirs
    assert all(path.exists() for path in files_in(root)), "a link is broken"
    assert all(page.suffix == ".gz" for page in root.rglob("man1/*"))
    assert (root / "usr/share/doc/afl-sp/changelog.gz").exists()
    run("dpkg-deb", "--control", package, public / "control")
    run("md5sum", "--check", "--quiet", public / "control/md5sums", cwd=root)
    solve_the_maze(public, root / "usr/bin/afl-sp-cc", root / "usr/bin/afl-sp-fuzz")


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this copy is not a git repository")
def test_a_fresh_clone(public):
    clone = public / "clone"
    run("git", "clone", ROOT.as_uri(), clone)
    run("make", "-C", clone)
    solve_the_maze(public, clone / "afl-sp-cc", clone / "afl-fuzz")
