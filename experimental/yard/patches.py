"""Tells which of Debian's patches cures a crash.

The patches build on each other, so there is one build for each step of the series. A crash belongs
to the patch that, added to those before it, makes that crash go away.
"""
import bisect
import re
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import builds, sources
from .programs import Program
from .shell import Failure, environment, locked, run
from .site import Site
from .trial import SANITIZER_OPTIONS

# Unoptimised: quick to build, and every function has its own frame.
JUDGE = builds.Toolchain("judge", "clang", "clang++", ("-O0",))
SECONDS_PER_RUN = 10
KIND_WORDS = 4
REPEATS = 4
NO_PATCH = "(none)"


@dataclass(frozen=True)
class Fault:
    kind: str
    function: str
    place: tuple[int, ...]  # The innermost addresses, which mean something only in one build.

    def is_like(self, other: "Fault | None") -> bool:
        return other is not None and (self.kind, self.function) == (other.kind, other.function)


@dataclass(frozen=True)
class Step:
    patch: str
    target: Path


@cache
def functions(target: Path) -> list[tuple[int, str]]:
    """By address. Those of the sanitizers and the driver have no name here."""
    ours = set(target.with_suffix(".functions").read_text().split())
    symbols = (x.split() for x in run("nm", "-n", "--defined-only", target).splitlines())
    return [(int(x[0], 16), x[2] if x[2] in ours else "") for x in symbols if x[1] in "tTwW"]


def fault_in(target: Path, report: str) -> Fault | None:
    found = re.search(r"runtime error: (.*)|ERROR: AddressSanitizer: (?:attempting )?([\w-]+)",
                      report)
    if not found:
        return None
    stack = report[found.end():].split("\n\n")[0]
    table = functions(target)
    frames = [(address, name) for x in re.findall(rf"/{target.name}\+0x([0-9a-f]+)", stack)
              if (name := table[bisect.bisect(table, (address := int(x, 16), "~")) - 1][1])]
    # Values and types are no part of the kind.
    words = re.sub(r"'[^']*'|\S*(\d|nan|inf)\S*", "", found[1] or found[2]).split()
    kind = " ".join(words[:KIND_WORDS])
    if kind == "stack-overflow":  # It strikes anywhere in the cycle.
        counts = Counter(name for _, name in frames)
        return Fault(kind, min((x for x in counts if counts[x] > 2), default="?"), ())
    return Fault(kind, frames[0][1] if frames else "?", tuple(x for x, _ in frames[:3]))


def fault_of(step: Step, file: Path) -> Fault | None:
    options = {name: f"{value}:handle_abort=1:handle_sigill=1:print_stacktrace=1:abort_on_error=0"
               for name, value in SANITIZER_OPTIONS.items()}
    try:
        done = subprocess.run([step.target, "-handle_abrt=0", "-handle_ill=0", file],
                              env=environment(options), stdin=subprocess.DEVNULL, text=True,
                              capture_output=True, errors="replace", timeout=SECONDS_PER_RUN)
    except subprocess.TimeoutExpired:
        return None
    return fault_in(step.target, done.stderr)


def cure(steps: list[Step], file: Path, fault: Fault) -> str:
    """`fault` is what the file does to the first build."""
    def is_cured(step: Step) -> bool:
        return not fault.is_like(fault_of(step, file))

    if not is_cured(steps[-1]):
        return NO_PATCH
    first = bisect.bisect_left(steps, True, 1, len(steps) - 1, key=is_cured)
    # A crash that comes only now and then would be put down to any patch.
    is_sure = all(is_cured(steps[first]) and not is_cured(steps[first - 1]) for _ in range(REPEATS))
    return steps[first].patch if is_sure else NO_PATCH


def series_of(tree: Path) -> list[str]:
    lines = (tree / "debian/patches/series").read_text().splitlines()
    return [x.split()[0] for x in lines if x.strip() and not x.startswith("#")]


def apply(tree: Path, name: str, *options: str) -> str:
    """Returns what patch(1) says."""
    return run("patch", "-p1", "-f", *options, "-i", f"debian/patches/{name}", cwd=tree)


def touches_header(said: str) -> bool:
    """Objects are made again only if their own source file has changed."""
    return bool(re.search(r"\.h$", said, re.MULTILINE))


def keep_build(target: Path, copy: Path) -> None:
    """With the list of its own functions, which fault_of() needs."""
    shutil.copy(target, copy)
    copy.with_suffix(".functions").write_text(
        run("llvm-nm", "--defined-only", "-j", *target.parent.glob("*.o")))


def own_files(program: Program) -> list[Path]:
    return [*program.plain_files, *(Path(x) for x in program.files if Path(x).is_absolute())]


def make_steps(program: Program, source: Path, folder: Path) -> list[str]:
    """Returns the patches that change the program, and leaves a build after each."""
    tree, objects = folder / "tree", folder / "objects"
    shutil.copytree(source, tree, symlinks=True)
    names: list[str] = []
    last = b""
    for name in ("", *series_of(tree)):
        if name and touches_header(apply(tree, name)):
            shutil.rmtree(objects)
        target = builds.build_from(program, JUDGE, tree, objects)
        if (contents := target.read_bytes()) != last:
            keep_build(target, folder / f"step{len(names)}")
            names.append(name)
            last = contents
    shutil.rmtree(tree)
    return names


def steps_of(site: Site, program: Program) -> list[Step]:
    """The first has no patch, and the last has all."""
    assert program.source
    source, folder = sources.fetch(site.work, program.source), site.work / "steps" / program.name
    ours = own_files(program)
    listing = folder / "patches"

    def make() -> None:
        shutil.rmtree(folder, ignore_errors=True)
        listing.write_text("\n".join(make_steps(program, source, folder)))

    with locked(folder.with_suffix(".lock")):
        builds.refresh(listing, builds.fingerprint((program.flags, program.sanitizers), ours), make)
    steps = [Step(name, folder / f"step{i}")
             for i, name in enumerate(listing.read_text().split("\n"))]
    if len(steps) < 2:
        raise Failure(f"no patch changes {program.name}: has the package changed?")
    return steps
