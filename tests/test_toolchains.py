"""Other machines, other linkers and other builds than the usual one."""
import os
import re
import shutil

import pytest

from support import CC, FUZZ, ROOT, TARGETS, fuzz, make_seeds, run, saved

ODD = TARGETS / "runtime" / "odd.c"
PARTS = TARGETS / "wrapper" / "parts.c"


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def linked_tree(path):
    """Our sources and what is built of them, in a folder where make can do no harm."""
    path.mkdir()
    for part in [*ROOT.glob("sp_*"), *ROOT.glob("*.[cm]*"), ROOT / "llvm_mode", ROOT / "packaging",
                 ROOT / "Makefile"]:
        (path / part.name).symlink_to(part)
    shutil.copytree(ROOT / "build", path / "build",
                    ignore=shutil.ignore_patterns("smoke", "deb", "*.deb", "tests", "bench*",
                                                  "yard"))
    return path


@pytest.mark.parametrize("major, said", [(13, "is LLVM 13"), (99, "is LLVM 99")])
def test_an_unsupported_llvm_is_named_before_anything_is_compiled(tmp_path, major, said):
    config = tmp_path / "llvm-config"
    config.write_text(f"#!/bin/sh\necho {major}.0.1\n")
    config.chmod(0o755)
    printed = run("make", "-n", "-B", "-C", ROOT, f"LLVM_CONFIG={config}", status=2).stdout
    assert said in printed and "LLVM 14 to 22" in printed and " -c " not in printed


@pytest.mark.parametrize("major", [13, 99])
def test_an_unsupported_clang_is_named(tmp_path, major):
    clang = tmp_path / "clang"
    clang.write_text(f"#!/bin/sh\n[ $1 = --version ] && echo clang version {major}.0.0\n")
    clang.chmod(0o755)
    assert "supports 14 to 22" in run(CC, "-c", PARTS, env={"AFL_CC": clang}, status=1).stdout


@pytest.mark.parametrize("flag",
                         ["--target=bpf", "--target=wasm32", "--target=thumbv7m-none-eabi", "-m32"])
def test_code_for_a_foreign_machine_passes_through(tmp_path, flag):
    (tmp_path / "f.c").write_text("int x; int f(int a) { if (a == 77) x = a; return x; }\n")
    run(CC, flag, "-O2", "-c", "f.c")
    assert b"sp_edges" not in (tmp_path / "f.o").read_bytes()


@pytest.mark.skipif(not shutil.which("aarch64-linux-gnu-gcc"), reason="needs a cross compiler")
def test_an_aarch64_target_under_qemu(tmp_path):
    tree = linked_tree(tmp_path / "tree")
    run("make", "-j2", "-C", tree, "runtime", "TARGET=aarch64-linux-gnu")
    run(CC, "--target=aarch64-linux-gnu", "-O2", "-static", "-fsanitize=fuzzer", "-w",
        ROOT / "testcases/challenges/sequence.c", "-o", "sequence", env={"AFL_PATH": tree})
    assert "AArch64" in run("readelf", "-h", "sequence").stdout
    done = fuzz(tmp_path, "qemu-aarch64", "./sequence", executions=3_000_000,
                env={"AFL_SKIP_BIN_CHECK": "1", "AFL_BENCH_UNTIL_CRASH": "1"})
    assert saved(done.instance, "crashes") and "reached through" in done.stdout


def test_a_static_build_needs_only_libc(tmp_path):
    tree = linked_tree(tmp_path / "tree")
    run("make", "-j2", "-C", tree, "STATIC=1")
    programs = [path for path in tree.glob("afl-*") if not path.is_symlink()]
    for path in [*programs, *(path for path in tree.glob("build/lib/*14.so"))]:
        needed = re.findall(r"NEEDED.*\[(\w[^.\]]*)", run("readelf", "-d", path).stdout)
        assert not {"libjansson", "libxxhash", "libz"} & set(needed) and "libc" in needed
    run(tree / "afl-sp-cc", "-w", "-DHARNESS", "-fsanitize=fuzzer", ODD, "-o", "harness")
    run(tree / "afl-fuzz", "--ci", "-E", 1, "-i", make_seeds(tmp_path, b"a", b"step"), "-o", "out",
        "./harness", status=2)


def test_linking_needs_no_flag_that_ld_2_34_lacks(tmp_path):
    (tmp_path / "ld").write_text("""#!/bin/sh
        case "$*" in *--export-dynamic-symbol*) exit 1 ;; esac
        exec /usr/bin/ld.bfd "$@" """)
    (tmp_path / "ld").chmod(0o755)
    run(CC, f"--ld-path={tmp_path}/ld", "-w", "-DHARNESS", "-fsanitize=fuzzer", ODD, "-o",
        "harness")
    assert "__sp_register_unit" in run("nm", "-D", "harness").stdout
    run(FUZZ, "-E", 1, "-i", make_seeds(tmp_path), "-o", "out", "./harness")


@pytest.mark.parametrize("flags", ["-MD -MF deps -c", "-M -o deps", "-Wp,-MD,deps -c"])
def test_the_prelude_is_in_no_dependency_file(tmp_path, flags):
    run(CC, *flags.split(), TARGETS / "wrapper" / "loop.c")
    assert "loop.c" in (tmp_path / "deps").read_text() and "afl-sp" not \
        in (tmp_path / "deps").read_text()


@pytest.mark.parametrize("place", ["in front", "behind"])
def test_ccache_does_not_hide_a_change_of_settings(tmp_path, place):
    (tmp_path / "posing").mkdir()
    (tmp_path / "posing/clang").symlink_to(shutil.which("ccache"))
    env = {"CCACHE_DIR": tmp_path / "cache", "AFL_LLVM_DENYLIST": tmp_path / "list"}
    if place == "behind":
        env["PATH"] = f"{tmp_path}/posing:{os.environ['PATH']}"
    objects = []
    for entry in ("fun:nothing", "fun:main", "fun:nothing"):
        (tmp_path / "list").write_text(entry)
        run(*(["ccache"] if place == "in front" else []), CC, "-c", PARTS, env=env)
        objects.append((tmp_path / "parts.o").read_bytes())
    assert objects[0] == objects[2] != objects[1]


def test_clangs_own_coverage_lists_are_honoured(tmp_path):
    (tmp_path / "list").write_text("fun:*\n")
    for flags, counted in ([], True), (["-fsanitize-coverage-ignorelist=list"], False):
        run(CC, *flags, "-c", PARTS)
        assert ("sp_edges" in run("readelf", "-SW", "parts.o").stdout) == counted
