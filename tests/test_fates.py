"""Which lines of a real diff a job says have run."""
import re

import pytest

from ci_support import ci
from git_support import commit, git
from support import CC, FUZZ, run

BEFORE = """\
#include <stddef.h>
volatile int sink, never;

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {
    if (!size)
        return 0;
    sink = 1;
    if (never)
        sink = 2;
    sink = 3;
#ifdef SECOND
    sink = 4;
#endif
    return 0;
}
"""
NAME = "src/read ä.c"


@pytest.fixture
def checkout(tmp_path):
    """Lines 3, 7, 9 and 12 change."""
    top = tmp_path / "checkout"
    commit(top, {NAME: BEFORE, "README": "old\n"})
    after = re.sub(r"= ([124]);", r"= data[0] + \1;", BEFORE).replace("\n\n", "\n/* New. */\n")
    commit(top, {NAME: after, "README": "new\n"})
    (tmp_path / "pr.diff").write_bytes(git(top, "show"))
    (top / "fuzzers").mkdir()
    return top


def harness(checkout, name, *flags):
    run(CC, "-O2", "-g", "-fsanitize=fuzzer", *flags, NAME, "-o", f"fuzzers/{name}", cwd=checkout)
    return checkout / "fuzzers" / name


def job(checkout, target, *flags):
    done = ci(checkout.parent, target, status=0,
              flags=["--changed", checkout.parent / "pr.diff", *flags])
    case = done.suites.find(f"*[@name='changed lines']/*[@name='{NAME}']")
    assert case.find("skipped").get("message") == "Not run: 9"
    assert done.stdout.count(f"Not run: {NAME}: 9\n") == 1
    summary = (done.instance / "triage/summary.md").read_text()
    assert f"- `{NAME}`\n  - **Not run:** 9\n" in summary and "1, in `README`" in summary
    return case.find("system-out").text


@pytest.mark.parametrize("flags", [[], ["-j", 2]])
def test_each_line_has_its_fate_in_a_new_job_and_in_a_cached_one(checkout, flags):
    target = harness(checkout, "first")
    for _ in range(2):
        assert job(checkout, target, *flags) == "Ran: 7\nNot run: 9\nWithout code: 3, 12\n"


def test_a_line_has_run_if_any_harness_of_a_folder_ran_it(checkout):
    harness(checkout, "first")
    harness(checkout, "second", "-DSECOND")
    harness(checkout, "third")
    assert job(checkout, checkout / "fuzzers") == "Ran: 7, 12\nNot run: 9\nWithout code: 3\n"


def test_a_line_that_only_a_crash_reached_is_not_called_unrun(checkout):
    crash = "if (data[0] == '!') {\n        sink = *(volatile int *)(size_t)never;\n    }"
    commit(checkout, {NAME: BEFORE})
    commit(checkout, {NAME: BEFORE.replace("sink = 3;", crash)})
    (checkout / "pr.diff").write_bytes(git(checkout, "show"))
    done = ci(checkout, harness(checkout, "first"), status=2, seeds=[b"a", b"!"],
              flags=["--changed", checkout / "pr.diff"])
    # Whether the closing brace has code is up to the compiler.
    assert re.match("Ran: 10-1[12]\n", done.suites[1].find("*/system-out").text)


@pytest.mark.parametrize("built_from, folder, flags", [
    ("lib/util.c", ".", []), ("vendor/tools/util.c", ".", []),
    ("util.c", "lib", ["-fdebug-compilation-dir=."])])
@pytest.mark.parametrize("changed", ["util.c", "tools/util.c"])
def test_a_namesake_is_not_taken_for_a_file_that_is_not_built(tmp_path, built_from, folder, flags,
                                                              changed):
    files = dict.fromkeys(["tools/util.c", "lib/util.c", "vendor/tools/util.c", changed], BEFORE)
    commit(tmp_path, files)
    commit(tmp_path, {**files, changed: BEFORE.replace("sink = 3", "sink = 5")})
    (tmp_path / "pr.diff").write_bytes(git(tmp_path, "show"))
    run(CC, "-fsanitize=fuzzer", *flags, built_from, "-o", tmp_path / "target",
        cwd=tmp_path / folder)
    said = run(FUZZ, "--ci", "-E", 100, "--changed", "pr.diff", "-o", "out", "./target",
               cwd=tmp_path)
    is_same_name = built_from == changed  # Nothing could tell those two apart.
    assert (f"Ran:     {changed}: 10" in said.stdout) == is_same_name
