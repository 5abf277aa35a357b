"""Every puzzle can be solved and is not solved already, and noise is told from state."""
import signal

import pytest

from support import TESTCASES, build, fuzz, run, state

PUZZLES = TESTCASES / "puzzles"
SEARCH = TESTCASES / "search"
WITHOUT_A_BUG = ("library_lib", "open_field", "many_commands")
SOURCES = sorted(path for folder in (PUZZLES, SEARCH, TESTCASES / "compares")
                 for path in folder.glob("*.c*") if path.stem not in WITHOUT_A_BUG)

# Stands in for a fuzzing driver, so that the proof owes nothing to our own compiler.
DRIVER = """
#include <stdio.h>
int LLVMFuzzerTestOneInput(const unsigned char *, size_t) __attribute__((weak));
size_t LLVMFuzzerMutate(unsigned char *data, size_t size, size_t room) { return size; }
__attribute__((weak)) int main(void) {
    static unsigned char data[4096];
    return LLVMFuzzerTestOneInput(data, fread(data, 1, sizeof data, stdin));
}
"""


@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_the_solution_aborts_and_the_seed_does_not(source, tmp_path):
    program = tmp_path / source.stem
    run("clang" if source.suffix == ".c" else "clang++", "-DFIXED", source,
        *PUZZLES.glob(f"{source.stem}_lib.c"), "-xc", "-", "-o", program, input=DRIVER)
    assert run(program, input="a", status=None).returncode >= 0
    with open(source.parent / "solutions" / source.stem, "rb") as solution:
        run(program, stdin=solution, status=-signal.SIGABRT, cwd=tmp_path)


def test_unstable_variables_are_named_and_get_no_feedback(tmp_path):
    program = build(tmp_path, PUZZLES / "unstable.c")
    found = state(fuzz(tmp_path, program, executions=200_000).instance)
    unstable = {x["name"] for x in found["variables"] if x["label"] == "unstable"}
    assert {"job.started", "job.owner", "job.serial"} <= unstable
    used = {name for x in found["feedbacks"] if x["status"] != "muted" for name in x["variables"]}
    assert "job.stage" in used and not used & unstable
