"""Builds a program with one fuzzer's compiler, again only when something has changed."""
import glob
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterable

from . import sources
from .programs import NATIVE, Program
from .shell import ROOT, Environment, Failure, locked, run, say

# With the newer string ABI, Debian's AFL++ leaves most of a C++ program uninstrumented.
COMMON_FLAGS = ("-O2", "-w", "-D_GLIBCXX_USE_CXX11_ABI=0")


@dataclass(frozen=True)
class Toolchain:
    name: str
    cc: str
    cxx: str
    flags: tuple[str, ...] = ()
    driver: tuple[str, ...] = ("-fsanitize=fuzzer",)  # What gives a harness its main.
    env: Environment = field(default_factory=dict)
    compiler_files: tuple[Path, ...] = ()  # A change in these makes objects stale,
    runtime_files: tuple[Path, ...] = ()  # and in these, only the link.


# Link-time instrumentation is AFL++ at its best: no edge collisions, and a dictionary built in.
AFLPP = Toolchain("afl++", "/usr/bin/afl-clang-lto", "/usr/bin/afl-clang-lto++")
CMPLOG = Toolchain("cmplog", "/usr/bin/afl-clang-fast", "/usr/bin/afl-clang-fast++",
                   env={"AFL_LLVM_CMPLOG": "1"})
LIBFUZZER = Toolchain("libfuzzer", "clang", "clang++", ("-fsanitize=fuzzer-no-link",))
LLVM_COV = Toolchain("llvm-cov", "clang", "clang++",
                     ("-fprofile-instr-generate", "-fcoverage-mapping", "-mllvm",
                      "-runtime-counter-relocation"), driver=("-xc", f"{NATIVE}/replay.c"))


def afl_sp(checkout: Path) -> Toolchain:
    cc, lib = checkout / "afl-sp-cc", checkout / "build" / "lib"
    if not cc.exists():
        raise Failure(f"{cc} is missing: run `make` there")
    return Toolchain("afl-sp", str(cc), str(checkout / "afl-sp-c++"),
                     compiler_files=(cc, *sorted(lib.glob("*.so")), *sorted(lib.glob("*.h"))),
                     runtime_files=tuple(sorted(lib.glob("*.a"))))


def fingerprint(settings: object, files: Iterable[Path]) -> str:
    """Leaves the checkout's own path out, so that several checkouts can share a work folder."""
    digest = hashlib.sha256(repr(settings).replace(str(ROOT), "").encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def is_current(stamp: Path, wanted: str) -> bool:
    if stamp.exists() and stamp.read_text() == wanted:
        return True
    stamp.unlink(missing_ok=True)
    return False


def is_cxx(file: Path) -> bool:
    return file.suffix != ".c"


def build(program: Program, tools: Toolchain, work: Path, builds: Path) -> Path:
    """Returns the executable, in a folder under `builds`. Sources are fetched into `work`."""
    source = sources.fetch(work, program.source) if program.source else NATIVE
    folder = builds / (program.build_name or program.name) / tools.name
    files = [source / name for pattern in program.files
             for name in sorted(glob.glob(pattern, root_dir=source))]
    harness = program.arguments is None
    plain = [*program.plain_files, *([NATIVE / "meter.c"] if harness else [])]
    flags = [*COMMON_FLAGS, *tools.flags, *(["-fsanitize=address", "-g"] if program.asan else [])]

    def object_of(file: Path) -> Path:
        return folder / f"{file.stem}.o"

    def compile_file(file: Path) -> None:
        if file in plain:
            run("clang", "-O2", "-c", file, "-o", object_of(file))
            return
        run(tools.cxx if is_cxx(file) else tools.cc, *flags, *program.flags,
            *(program.library_flags if file.is_relative_to(source) else ()),
            "-DLLVMFuzzerTestOneInput=metered_harness", "-c", file, "-o", object_of(file),
            cwd=source, env=tools.env)

    compiled = fingerprint((flags, program.flags, program.library_flags, tools.env),
                           [*files, *plain, *tools.compiler_files])
    linked = fingerprint((compiled, program.libraries), tools.runtime_files)
    with locked(folder / "lock"):
        if not is_current(folder / "compiled", compiled):
            say(f"building {program.name} for {tools.name}")
            with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
                list(pool.map(compile_file, files + plain))
            (folder / "compiled").write_text(compiled)
        if not is_current(folder / "linked", linked):
            run(tools.cxx if any(map(is_cxx, files)) else tools.cc, *flags,
                *map(object_of, files + plain), *program.libraries,
                *(tools.driver if harness else ()), "-o", folder / "target",
                cwd=source, env=tools.env)
            (folder / "linked").write_text(linked)
    return folder / "target"
