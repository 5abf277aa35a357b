"""Builds a program with one fuzzer's compiler, again only when something has changed."""
import glob
import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterable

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
    executable: str = "target"
    env: Environment = field(default_factory=dict)
    compiler_files: tuple[Path, ...] = ()  # A change in these makes objects stale,
    runtime_files: tuple[Path, ...] = ()  # and in these, only the link.


# Link-time instrumentation is AFL++ at its best: no edge collisions, and a dictionary built in.
AFLPP = Toolchain("afl++", "/usr/bin/afl-clang-lto", "/usr/bin/afl-clang-lto++")
AFLPP_FAST = Toolchain("afl++-fast", "/usr/bin/afl-clang-fast", "/usr/bin/afl-clang-fast++")
CMPLOG = Toolchain("cmplog", "/usr/bin/afl-clang-fast", "/usr/bin/afl-clang-fast++",
                   env={"AFL_LLVM_CMPLOG": "1"})
LIBFUZZER = Toolchain("libfuzzer", "clang", "clang++", ("-fsanitize=fuzzer-no-link",))
LLVM_COV = Toolchain("llvm-cov", "clang", "clang++",
                     ("-fprofile-instr-generate", "-fcoverage-mapping", "-mllvm",
                      "-runtime-counter-relocation"), driver=("-xc", f"{NATIVE}/replay.c"))


def afl_sp(checkout: Path, name: str = "afl-sp") -> Toolchain:
    cc, lib = checkout / "afl-sp-cc", checkout / "build" / "lib"
    if not cc.exists():
        raise Failure(f"{cc} is missing: run `make` there")
    return Toolchain(name, str(cc), str(checkout / "afl-sp-c++"),
                     compiler_files=(cc, *sorted(lib.glob("*.so")), *sorted(lib.glob("*.h"))),
                     runtime_files=tuple(sorted(lib.glob("*.a"))))


def fingerprint(settings: object, files: Iterable[Path]) -> str:
    """Leaves the checkout's own path out, so that several checkouts can share a work folder."""
    digest = hashlib.sha256(repr(settings).replace(str(ROOT), "").encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()


def refresh(output: Path, wanted: str, make: Callable[[], object]) -> bool:
    """Calls `make` unless the output was made with this fingerprint. Returns whether it did."""
    stamp = output.with_suffix(".stamp")
    if stamp.exists() and stamp.read_text() == wanted:
        return False
    stamp.unlink(missing_ok=True)
    make()
    stamp.write_text(wanted)
    return True


def driver_for(tools: Toolchain, files: Iterable[Path]) -> str:
    return tools.cc if all(x.suffix == ".c" for x in files) else tools.cxx


def matching(patterns: Iterable[str], source: Path) -> list[Path]:
    return [source / name for x in patterns for name in sorted(glob.glob(x, root_dir=source))]


def build(program: Program, tools: Toolchain, work: Path, builds: Path) -> Path:
    """Returns the executable, in a folder under `builds`. Sources are fetched into `work`."""
    source = sources.fetch(work, program.source) if program.source else NATIVE
    return build_from(program, tools, source,
                      builds / (program.build_name or program.name) / tools.name)


def build_from(program: Program, tools: Toolchain, source: Path, folder: Path) -> Path:
    harness = program.arguments is None
    plain = [*program.plain_files, *([NATIVE / "meter.c"] if harness else [])]
    metered = matching(program.metered_files, source)
    plain += [NATIVE / "state_meter.c"] if metered else []
    files = matching(program.files, source) + plain
    flags = [*COMMON_FLAGS, *tools.flags, *(["-fsanitize=address", "-g"] if program.asan else []),
             *program.sanitizers]
    compiler = fingerprint(tools.env, tools.compiler_files)

    def compile_file(file: Path) -> Path:
        output = folder / f"{file.parent.name}-{file.stem}.o"
        options = ["-O2"] if file in plain else [
            *flags, *program.flags, *(program.library_flags if file.is_relative_to(source) else ()),
            "-DLLVMFuzzerTestOneInput=metered_harness"]
        options += [f"-I{NATIVE}"] if metered else []
        options += ["-finstrument-functions"] if file in metered and file not in plain else []
        refresh(output, fingerprint((compiler, options), [file]), lambda: run(
            "clang" if file in plain else driver_for(tools, [file]), *options, "-c", file,
            "-o", output, cwd=source, env=tools.env))
        return output

    def shared_library() -> str:
        output = folder / "library.so"
        inputs = [*program.shared_files, *tools.runtime_files]
        refresh(output, fingerprint((compiler, flags), inputs),
                lambda: run(tools.cc, *flags, *program.flags, "-fPIC", "-shared",
                            *program.shared_files, "-o", output, env=tools.env))
        return str(output)

    executable = folder / tools.executable
    with locked(folder / "lock"):
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            objects = list(pool.map(compile_file, files))
        shared = [shared_library()] if program.shared_files else []
        options = [*shared, *program.libraries, *(tools.driver if harness else ())]
        inputs = [*(x.with_suffix(".stamp") for x in objects), *tools.runtime_files]
        if refresh(executable, fingerprint(options, inputs), lambda: run(
                driver_for(tools, files), *flags, *objects, *options, "-o", executable,
                cwd=source, env=tools.env)):
            say(f"built {program.name} for {tools.name}")
    return executable
