"""The benchmarks' own arithmetic and counters: a wrong yardstick would give wrong claims."""
import ctypes
import difflib
import math
import os
import subprocess
import sys

import pytest
from support import ROOT, TESTCASES, run

sys.path.insert(0, str(ROOT / "experimental"))
from yard import builds, fuzzers, patches, programs, record, series, stateful, stats  # noqa: E402
from yard import cached_jobs, regressions, unpatched  # noqa: E402
from yard.benchmarks import changed, lines, state  # noqa: E402
from yard.meters import Meters, Tally  # noqa: E402
from yard.shell import Failure  # noqa: E402
from yard.site import Site  # noqa: E402
from yard.trial import Trial  # noqa: E402

START, UPDATE, COMPLETE, OTHER = 0x186, 0x15c, 0x13e, 0x17b
FAILURE = None


@pytest.fixture
def count(tmp_path, monkeypatch):
    """Tallies inputs, each a list of (code, size) or FAILURE, and reads the counts back."""
    run("cc", "-shared", "-fPIC", TESTCASES / "libraries/libtpms/tally.c", "-o", tmp_path / "t.so")
    meters = Meters(tmp_path)
    monkeypatch.setenv("TPM_TALLY", meters.start()["TPM_TALLY"])
    library = ctypes.CDLL(str(tmp_path / "t.so"))
    library.tally_open()

    def tally(*inputs):
        for commands in inputs:
            library.tally_input()
            for command in commands:
                library.tally_success(*command) if command else library.tally_failure()
        return Tally.of(meters.tally()[-1])

    return tally


def test_runs_are_distinct_by_code_and_again_by_size(count):
    a, b = (OTHER, 12), (START, 14)
    assert count([a, b, a, b, a], [a, b], [(OTHER, 13), b]) == \
        Tally(executions=3, chains=0, runs=[2, 2, 2, 2], sized_runs=[3, 3, 2, 2])


def test_a_failure_or_a_new_input_ends_a_run(count):
    assert count([(START, 14), FAILURE, (OTHER, 12)], [(UPDATE, 33)]).runs == [3, 0, 0, 0]


def test_the_hash_chain_needs_its_order_within_one_input(count):
    start, update, complete = (START, 14), (UPDATE, 33), (COMPLETE, 37)
    assert count([start, complete, update], [start, update], [complete]).chains == 0
    assert count([start, FAILURE, update, (OTHER, 12), complete, complete]).chains == 1


MACHINE = """
static struct { int state; } machine;
static void work(void) {}
static void rest(void) {}
int LLVMFuzzerInitialize(int *argc, char ***argv) { rest(); return 0; }
int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {
    for (; size; size--, data++)
        if (*data == 'w') work();
        else if (*data == 'r') rest();
        else if (*data == '!') __builtin_trap();
        else if (*data >= 'A') NOTE_COMMAND(*data);
        else if (*data == '+') machine.state++;
        else machine.state = *data - '0';
    return 0;
}
"""


def machine(folder):
    folder.mkdir()
    (folder / "machine.c").write_text(MACHINE)
    stateful.note_stores(folder, "*.c", r"machine\.state", 0)


MACHINE_PROGRAM = programs.Program("machine", ("*.c",), source=machine, metered_files=("*.c",))


@pytest.fixture(params=["clang", "afl-sp", "hinted"])
def meter(request, tmp_path):
    """Runs inputs in a new process, and returns the pairs and runs of all processes so far."""
    tools = builds.Toolchain("clang", "clang", "clang++", driver=builds.LLVM_COV.driver)
    target = builds.build(
        MACHINE_PROGRAM.hinted() if request.param == "hinted" else MACHINE_PROGRAM,
        tools if request.param == "clang" else builds.afl_sp(ROOT), tmp_path, tmp_path / "builds")
    meters = Meters(tmp_path)
    env = {**os.environ, **meters.start()}

    def counts(*inputs):
        files = [tmp_path / f"input{n}" for n in range(len(inputs))]
        for file, text in zip(files, inputs):
            file.write_text(text)
        subprocess.run([target, *files], env=env, cwd=tmp_path, capture_output=True, timeout=20)
        return meters.pairs_and_runs()

    return counts


def test_the_state_meter_counts_exactly_in_every_build(meter):
    assert meter("1") == (1, 0)  # The harness itself, in no state. Setting up does not count.
    assert meter("w1ww2wr") == (5, 0)
    assert meter("w1ww2wr") == (5, 0)  # A function is the same one in the next process.
    assert meter("12", "3", "w") == (5, 0)  # Each input starts afresh.
    assert meter("11223") == (5, 1)  # A repeated state is not a step,
    assert meter("1++") == (5, 1)
    assert meter("AAAA") == (5, 2)  # but a repeated command is.
    assert meter("321Aw!") == (6, 4)  # A crash loses nothing.


def test_a_pattern_that_matches_no_store_is_an_error(tmp_path):
    (tmp_path / "a.c").write_text("if (s->state == 1) other->s->state = 2;")
    with pytest.raises(Failure, match="matches"):
        stateful.note_stores(tmp_path, "*.c", "s->state", 0)


def test_rank_and_share_are_those_of_the_named_variables():
    found = {"variables": [{"name": "noise", "rank": 1}, {"name": "a.s", "rank": 7},
                           {"name": "b.s", "rank": 3}, {"name": "unranked"}],
             "feedbacks": [{"variables": ["noise", "a.s"], "seconds": 1},
                           {"variables": ["noise"], "seconds": 3}]}
    assert state.best_rank(found, ["a.s", "b.s"]) == 3
    assert state.best_rank(found, ["unranked"]) == math.inf
    assert state.best_rank({"variables": [{"name": "a.s"}]}, ["a.s"]) is None
    assert state.share_of_time(found, ["a.s", "b.s"]) == 0.25


def test_the_greatest_fall_is_from_any_earlier_peak():
    assert stats.greatest_fall([1, 9, 7, 8, 4, 20]) == 5
    assert stats.greatest_fall([1, 1, 2]) == 0


def test_a12_counts_ties_as_half():
    assert stats.a12([2, 3], [1, 2]) == 0.875
    assert stats.a12([1], [2, 3]) == 0


def test_unsolved_trials_count_against_the_median(tmp_path):
    records = [record.Record(tmp_path, "", "", 0, first_crash=x) for x in (1.5, None, 11)]
    times = series.crash_times(records, limit=10)
    assert times == [1.5, math.inf, math.inf]
    assert (stats.finite(times), stats.middle(times)) == ("1 of 3", "never")


def test_a_trial_counts_as_run_only_once_its_record_is_saved(tmp_path):
    assert record.load(tmp_path) is None
    saved = record.Record(tmp_path, "abc", "noon", 1, samples=[record.Sample(2, 9, 90, 1, 1, 7)])
    saved.save()
    assert record.load(tmp_path) == saved


def test_two_commands_run_different_trials_at_once(tmp_path):
    site = Site(tmp_path, tmp_path, ROOT, 0, tmp_path / "lock")
    trials = [Trial(programs.CHALLENGES["maze"], fuzzers.named("afl-sp"), 1, n) for n in (1, 2, 3)]
    first, second = series.claimed(site, trials), series.claimed(site, trials)
    assert [next(x).number for x in (first, second, first)] == [1, 2, 3]
    first.close()
    assert [x.number for x in second] == [3, 1]


def test_only_programs_are_taken_for_challenges_and_puzzles():
    assert list(programs.CHALLENGES) == ["maze", "nesting", "runner", "sequence", "session"]
    assert set(programs.PUZZLES) == {x.name for x in (TESTCASES / "puzzles/solutions").iterdir()}


HARNESS = """
#include <stdlib.h>
int LLVMFuzzerTestOneInput(const unsigned char *data, unsigned long size) {
    char *block = malloc(4);
    int first = size && data[0] == 'a' ? block[4] : 0;

    /* Far enough from the first for a patch of its own. */

    int second = size && data[0] == 'b' ? 2147483647 + (int)size : 0;
    free(block);
    return size && data[0] == 'c' ? block[0] : first & second & 0;
}
"""


def package(folder):
    """Three patches, of which the second changes nothing that runs."""
    (folder / "debian/patches").mkdir(parents=True)
    (folder / "README").write_text("old\n")
    (folder / "bugs.c").write_text(HARNESS)
    edits = {"overflow": ("bugs.c", "malloc(4)", "malloc(5)"), "words": ("README", "old", "new"),
             "sum": ("bugs.c", "2147483647 +", "1 +")}
    texts = {name: (folder / name).read_text() for name in ("bugs.c", "README")}
    for patch, (name, old, new) in edits.items():
        before, texts[name] = texts[name], texts[name].replace(old, new)
        (folder / "debian/patches" / patch).write_text("".join(difflib.unified_diff(
            before.splitlines(True), texts[name].splitlines(True), f"a/{name}", f"b/{name}")))
    (folder / "debian/patches/series").write_text("# In order.\n" + "\n".join(edits))


def test_a_crash_belongs_to_the_patch_that_cures_it(tmp_path):
    program = unpatched.checked(programs.Program("bugs", ("*.c",), source=package))
    steps = patches.steps_of(Site(tmp_path, tmp_path, ROOT, 0, tmp_path / "lock"), program)
    assert [x.patch for x in steps] == ["", "overflow", "sum"]

    def verdict(text):
        (tmp_path / "input").write_text(text)
        fault = patches.fault_of(steps[0], tmp_path / "input")
        return fault and (fault.kind, patches.cure(steps, tmp_path / "input", fault))

    assert verdict("a") == ("heap-buffer-overflow", "overflow")
    assert verdict("b") == ("signed integer overflow: +", "sum")
    assert verdict("c") == ("heap-use-after-free", patches.NO_PATCH)
    assert verdict("d") is None


def test_a_miss_counts_as_the_limit_and_lost_bugs_are_named():
    never = math.inf
    rows = [changed.Row("quick", [1, 2, never], [8, 8, 8], "queue"),
            changed.Row("lost", [never], [30]),
            changed.Row("won", [15], [never]), changed.Row("hard", [never], [never])]
    table, in_brief = changed.totals(rows, 60)
    assert [x[1] for x in table] == [
        "3 of 4", "15 s, 30 s", "0.50", "0.50", "2", "0.71", "lost", "quick", "won", "hard"]
    assert in_brief == ("0.50 of the time without it, on the 3 of 4 that are found; 0.71 on the 2 "
                        "that no cached input showed. Found only without: lost")


def test_only_a_new_crash_that_the_patch_cures_counts(tmp_path):
    def step(name, condition):
        (tmp_path / name).mkdir()
        (tmp_path / name / "t.c").write_text(
            "int LLVMFuzzerTestOneInput(char *data, long size) { return "
            f"{condition} ? data[size + 1] : 0; }}")
        run("clang", "-fsanitize=fuzzer,address", "t.c", "-o", "target", cwd=tmp_path / name)
        (tmp_path / name / "target.functions").write_text("LLVMFuzzerTestOneInput")
        return patches.Step(name, tmp_path / name / "target")

    def crash(number, content):
        (crashes / f"id:{number}").write_text(content)
        return crashes / f"id:{number}"

    regression = regressions.Regression(step("patched", "*data == 'u'"),
                                        step("regressed", "*data >= 'r'"), tmp_path / "diff", "")
    (crashes := tmp_path / "out/default/crashes").mkdir(parents=True)
    cached = crash(0, "r")
    watch = cached_jobs.Watch(regression, tmp_path)
    others = [crash(1, "u"), crash(2, "a")]
    assert not watch.look() and not regression.is_among(others)
    assert regression.is_among([*others, cached])
    first, _ = crash(3, "r1"), crash(4, "r2")
    assert watch.look() and watch.found[0] == first


def test_lines_are_compared_only_in_the_programs_own_files(tmp_path):
    ours = lines.read_lcov("SF:a.c\nDA:1,5\nDA:2,0\nDA:3,1\nSF:/else/b.c\nDA:1,1\nSF:a.c\nDA:1,0\n",
                           tmp_path)
    theirs = lines.read_lcov(f"SF:{tmp_path}/x/../a.c\nDA:1,1\nDA:2,7\nDA:4,0\n", tmp_path)
    assert {number: kind for (_, number), kind in lines.differences(ours, theirs).items()} == {
        2: "Ran only for llvm-cov", 3: "Listed only by us: ran",
        4: "Listed only by llvm-cov: not run"}
