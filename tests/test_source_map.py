"""What the one build tells of the source: which lines ran, and why the others did not."""
import re
import shutil

import pytest

from ci_support import ci
from report_support import REPORT
from support import CC, ROOT, TARGETS, build, fuzz, run

SOURCES = TARGETS / "source"
VERSIONS = sorted(re.sub(r"\D", "", x.name) for x in ROOT.glob("build/lib/afl-sp-llvm*.so"))


def lines_with(source, text):
    return [n for n, line in enumerate(source.read_text().splitlines(), 1) if text in line]


def covered(folder, instance):
    """By file name, the inputs that reach each line."""
    run(REPORT, "--lcov", folder / "info", instance)
    return {record.split("\n")[0].split("/")[-1]:
            {int(a): int(b) for a, b in re.findall(r"\nDA:(\d+),(\d+)", record)}
            for record in (folder / "info").read_text().split("SF:")[1:]}


def check_lines(folder, program, name="lines.c"):
    instance = fuzz(folder, program, executions=300, seeds=[b"a", b"c"]).instance
    lines, source = covered(folder, instance)[name], SOURCES / "lines.c"
    wanted = {**dict.fromkeys(lines_with(source, "/* Runs"), True),
              **dict.fromkeys(lines_with(source, "/* Never runs"), False)}
    assert {n: lines[n] > 0 for n in wanted if n in lines} == wanted
    return instance


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("flags", ["-O0", "-O2 -g", "-O2 -g0", "-O2 -fsanitize=address,undefined"])
def test_lines_that_the_optimiser_removes_are_still_known(tmp_path, version, flags):
    check_lines(tmp_path, build(tmp_path, SOURCES / "lines.c", *flags.split(),
                                env={"AFL_CC": f"clang-{version}"}))


@pytest.mark.parametrize("flags", ["-flto -fuse-ld=lld", "-flto=thin -fuse-ld=lld",
                                   "-ffunction-sections -Wl,--gc-sections -s"])
def test_the_map_survives_the_linker(tmp_path, flags):
    check_lines(tmp_path, build(tmp_path, SOURCES / "lines.c", *flags.split()))


def test_a_shared_library_has_its_lines(tmp_path):
    run(CC, "-O2", "-fPIC", "-shared", SOURCES / "lines.c", "-o", tmp_path / "liblines.so")
    (tmp_path / "first.c").write_text("int before_the_library(int x) { return x ? 3 : x + 9; }\n")
    check_lines(tmp_path, build(tmp_path, tmp_path / "first.c", "-Wl,--no-as-needed",
                                tmp_path / "liblines.so"))


def test_the_copies_of_an_inline_function_are_one(tmp_path):
    (tmp_path / "pick.h").write_text("""extern volatile int sink;
        static inline void pick(int x) {
            if (x)
                sink = 1;
            else
                sink = 2;
        }\n""")
    (tmp_path / "other.c").write_text('#include "pick.h"\nvoid other(int x) { pick(x); }\n')
    (tmp_path / "main.c").write_text("""#include "pick.h"
        volatile int sink, one = 1, zero;
        void other(int x);
        int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
            pick(one), other(zero);
            return 0;
        }\n""")
    program = build(tmp_path, tmp_path / "main.c", tmp_path / "other.c")
    instance = fuzz(tmp_path, program, executions=100).instance
    lines = covered(tmp_path, instance)["pick.h"]
    assert lines[4] and lines[6]
    assert "pick" not in run(REPORT, "--blockers", instance).stdout


def test_code_without_a_map_is_named_as_left_out(tmp_path):
    (tmp_path / "plain.c").write_text("""volatile int seen;
        __attribute__((constructor)) static void start(void) { seen = 1; }\n""")
    run(CC, "-c", tmp_path / "plain.c", "-o", tmp_path / "plain.o",
        env={"AFL_SP_INSTRUMENT": "edges"})
    instance = check_lines(tmp_path, build(tmp_path, SOURCES / "lines.c", tmp_path / "plain.o"))
    assert "has no source map" in run(REPORT, "--coverage", instance).stdout


def test_the_coverage_of_an_earlier_build_is_not_shown_for_a_later(tmp_path):
    instance = check_lines(tmp_path, build(tmp_path, SOURCES / "lines.c"))
    program = build(tmp_path, SOURCES / "lines.c", env={"AFL_SP_INSTRUMENT": "edges"})
    fuzz(tmp_path, program, executions=300, env={"AFL_AUTORESUME": "1"})
    assert "holds no coverage" in run(REPORT, "--coverage", instance, status=1).stdout


@pytest.fixture(scope="module")
def walls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walls")
    return fuzz(folder, build(folder, SOURCES / "walls.c"), executions=30_000,
                seeds=[b"0123456789abcdefgh", b"zyxwvutsrqponmlkjih"]).instance


def blocker(instance, comment):
    """Its text on one line, or None."""
    line, = lines_with(SOURCES / "walls.c", comment)
    text = run(REPORT, "--blockers", instance).stdout.split("== Never called")[0]
    found = [x for x in re.split(r"\n(?=walls.c:)", text) if x.startswith(f"walls.c:{line} ")]
    return " ".join(found[0].split()) if found else None


@pytest.mark.parametrize("comment, words", [
    ("The mode", ["reader.mode was never SIGNED", "call reader_sign()"]),
    ("The checksum", ["was never equal to digest()", "checksum", ", against 0x"]),
    ("The token", ["strcmp() was never 0", 'token is missing: add a seed that has "open sesame" ']),
    ("The table", ["on_erase() was never called, though the table handlers holds it"]),
    ("The option", ["reader.options & 4 was always 0", "call reader_allow_packing()"])])
def test_each_kind_of_wall_gets_its_cure(walls, comment, words):
    said = blocker(walls, comment)
    assert [x for x in words if x not in said] == [], said


def test_code_behind_two_walls_counts_once(walls):
    sizes = [int(re.search(r"hides (\d+) line", blocker(walls, x))[1])
             for x in ("The option", "A second way")]
    assert min(sizes) <= 2 and max(sizes) >= 9
    assert "behind it unpack" in blocker(walls, "The option") + blocker(walls, "A second way")


def test_a_branch_that_only_a_crash_takes_is_no_blocker(walls):
    assert "'X'" not in run(REPORT, "--blockers", walls).stdout
    assert covered(walls.parent, walls)["walls.c"][lines_with(SOURCES / "walls.c", "The crash")[0]]


@pytest.mark.parametrize("name", ["sp_source", "sp_coverage"])
def test_a_damaged_file_is_named(walls, tmp_path, name):
    file = shutil.copytree(walls, tmp_path / "copy") / name
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    assert f"{name} is damaged" in run(REPORT, "--coverage", file.parent, status=1).stdout


def test_a_corpus_gets_its_coverage_without_fuzzing(tmp_path):
    program = build(tmp_path, SOURCES / "lines.c")
    lines = covered(tmp_path, fuzz(tmp_path, program, executions=1, seeds=[b"a"]).instance)
    first, third = (lines_with(SOURCES / "lines.c", f'"{x}";')[0] for x in ("first", "third"))
    assert (lines["lines.c"][first], lines["lines.c"][third]) == (1, 0)


def test_coverage_that_a_job_had_no_time_to_renew_is_called_old(tmp_path):
    program = build(tmp_path, SOURCES / "walls.c")
    instance = ci(tmp_path, program, status=2, executions=30_000, seeds=[b"Y" * 20]).instance
    assert "of an earlier run" not in run(REPORT, instance).stdout
    ci(tmp_path, program, status=2)
    assert "of an earlier run" in " ".join(run(REPORT, instance).stdout.split())


def test_a_folder_of_harnesses_gives_one_tracefile(tmp_path):
    (tmp_path / "fuzzers").mkdir()
    build(tmp_path / "fuzzers", SOURCES / "lines.c")
    build(tmp_path / "fuzzers", SOURCES / "walls.c")
    ci(tmp_path, tmp_path / "fuzzers", status=0, flags=["--fail-on", "none"])
    assert sorted(covered(tmp_path, tmp_path / "out")) == ["lines.c", "walls.c"]
    assert f"such as '{tmp_path}/out/lines'" in run(REPORT, tmp_path / "out", status=1).stdout
