"""Real regressions: a program with all of Debian's patches, and the same with one taken out again.

Both are built in one tree, as a CI job builds each commit in one place.
"""
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Sequence

from . import builds, patches, sources
from .programs import Program
from .shell import Failure, environment, locked, run
from .site import Site
from .trial import SANITIZER_OPTIONS
from .unpatched import UNPATCHED

FILES_PER_REPLAY = 500


@dataclass(frozen=True)
class Bug:
    program_name: str
    name: str
    start: str = ""  # Of its patch's name, if not the bug's. A folder of patches is one patch.

    @property
    def program(self) -> Program:
        return UNPATCHED[self.program_name]

    def is_patch(self, name: str) -> bool:
        return bool(re.match(rf"{re.escape(self.start or self.name)}(\.patch$|[_/])", name))


# The harnesses have been seen to reach each of these, by `bench.py bugs`.
BUGS = (*(Bug("tiff", f"CVE-{x}") for x in ("2022-48281", "2023-0795", "2023-0800", "2023-26965",
                                            "2023-2731", "2023-2908", "2023-52356", "2025-9900")),
        Bug("libxml2", "relaxng-UAF", "0036-use-duplicating-variant-in-relaxng-to-mitigate-UAF"),
        Bug("libxml2", "CVE-2026-0990"), Bug("libsndfile", "CVE-2022-33065"),
        Bug("libsndfile", "CVE-2024-50612"), Bug("nghttp2", "CVE-2026-27135"))


@dataclass(frozen=True)
class Regression:
    patched: patches.Step
    regressed: patches.Step
    diff: Path
    remark: str  # On how the patch came out, if not exactly.

    def fault_of(self, file: Path) -> patches.Fault | None:
        """What the file does, if it crashes the regressed build and not the patched, each time."""
        fault = None
        for _ in range(patches.REPEATS):
            if patches.fault_of(self.patched, file):
                return None
            if not (fault := patches.fault_of(self.regressed, file)):
                return None
        return fault

    def is_among(self, files: Sequence[Path]) -> bool:
        """Whether any shows the bug. A process runs many, since a queue may hold thousands."""
        left = [str(x) for x in files]
        while left:
            batch = left[:FILES_PER_REPLAY]
            done = subprocess.run(
                [self.regressed.target, f"-timeout={patches.SECONDS_PER_RUN}", *batch],
                env=environment(SANITIZER_OPTIONS), cwd=self.diff.parent, text=True,
                errors="replace", stdin=subprocess.DEVNULL, capture_output=True)
            started = len(re.findall(r"Running: /", done.stderr))
            if not started:
                raise Failure(f"{self.regressed.target} ran no file:\n{done.stderr[-2000:]}")
            if done.returncode and self.fault_of(Path(batch[started - 1])):
                return True
            left = left[started:]
        return False


def home(site: Site, program: Program) -> Path:
    return site.results / "regressions" / program.name


def patched_tree(site: Site, program: Program) -> Path:
    """Git's index holds the patched files, so git can write a diff and undo it."""
    assert program.source
    source, tree = sources.fetch(site.work, program.source), home(site, program) / "tree"

    def make() -> None:
        shutil.rmtree(tree, ignore_errors=True)
        shutil.copytree(source, tree, symlinks=True)
        for name in patches.series_of(tree):
            patches.apply(tree, name, "--no-backup-if-mismatch")
        run("git", "init", "-q", cwd=tree)
        run("git", "add", "--force", ".", cwd=tree)

    builds.refresh(tree, "patched", make)
    run("git", "checkout", "-q", ".", cwd=tree)
    return tree


def take_out(tree: Path, bug: Bug) -> str:
    """Returns what patch(1) says. Later patches stay; one that is in the way is a Failure."""
    names = [x for x in patches.series_of(tree) if bug.is_patch(x)]
    if not names:
        raise Failure(f"{bug.program_name} has no patch for {bug.name}: has the package changed?")
    return "".join(patches.apply(tree, x, "-R", "--no-backup-if-mismatch") for x in names[::-1])


def build(site: Site, program: Program, bug: Bug | None = None) -> patches.Step:
    """With all patches, or all but the bug's. Only the files that differ are compiled again."""
    tools, top = builds.afl_sp(site.checkout), home(site, program)
    # One name for all, since a job checks earlier crashes only under the name that they had.
    target = top / (bug.name if bug else "patched") / "target"

    def make() -> None:
        tree = patched_tree(site, program)
        said = take_out(tree, bug) if bug else ""
        target.parent.mkdir(exist_ok=True)
        target.with_name("patch.log").write_text(said)
        run("git", "diff", f"--output={target.with_name('pr.diff')}", cwd=tree)
        objects = target.with_name("objects") if patches.touches_header(said) else top / "objects"
        built = builds.build_from(program, tools, tree, objects)
        target.unlink(missing_ok=True)  # It may be running.
        patches.keep_build(built, target)

    with locked(top / "lock"):
        builds.refresh(target, builds.fingerprint((program.flags, program.sanitizers), [
            *tools.compiler_files, *tools.runtime_files, *patches.own_files(program)]), make)
    return patches.Step(target.parent.name, target)


@cache
def regression(site: Site, bug: Bug) -> Regression:
    patched, regressed = build(site, bug.program), build(site, bug.program, bug)
    fuzzy = regressed.target.with_name("patch.log").read_text().count("with fuzz")
    return Regression(patched, regressed, regressed.target.with_name("pr.diff"),
                      f"later patches changed the context of {fuzzy} hunks" if fuzzy else "")
