"""The benchmarks' own arithmetic and counters: a wrong yardstick would give wrong claims."""
import ctypes
import math
import sys

import pytest
from support import ROOT, TESTCASES, run

sys.path.insert(0, str(ROOT / "experimental"))
from yard import fuzzers, programs, record, series, stats  # noqa: E402
from yard.meters import Meters, Tally  # noqa: E402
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
