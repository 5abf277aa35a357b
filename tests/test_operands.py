"""Compares of every kind fall to the coverage engine alone, and checksums stay right."""
import random
import signal

import pytest

from support import FUZZ, TARGETS, TESTCASES, build, fuzz, run, saved, state, stats

SOURCE = TARGETS / "mutate" / "operands.c"
ALONE = {"AFL_SP_FEEDBACK": "none", "AFL_BENCH_UNTIL_CRASH": "1"}
LETTERS = b"abcdefghijklmnopqrstuvwxyzabcdef"


def attack(folder, kind, *flags, seed=LETTERS, executions=30000):
    target = build(folder, SOURCE, f"-DKIND={kind}", *flags)
    done = fuzz(folder, target, executions=executions, seeds=[seed], env=ALONE)
    done.crashes = saved(done.instance, "crashes")
    for crash in done.crashes:
        assert run(target, crash, status=None).returncode
    return done


@pytest.mark.parametrize("kind", """
    float_range long_double five_bytes wide_range varint long_string by_pointer capitals base64
    scanned split real_text""".split())
def test_a_rule_solves(tmp_path, kind):
    assert "op:compare" in attack(tmp_path, kind).crashes[0].name


def test_bytes_written_as_hex(tmp_path):
    assert attack(tmp_path, "hex_pairs", seed=b"0123456789abcdef").crashes


@pytest.mark.parametrize("kind", """
    xored bit_field product square xorshift scaled_real key_stream substitution""".split())
def test_descent_solves(tmp_path, kind):
    assert "op:descent" in attack(tmp_path, kind).crashes[0].name


@pytest.mark.parametrize("flag", ["-O0", "-fsanitize=address,undefined"])
@pytest.mark.parametrize("kind", ["float_range", "long_string", "xored", "digest"])
def test_in_other_builds(tmp_path, kind, flag):
    assert attack(tmp_path, kind, flag).crashes


def test_the_programs_own_comparer_is_logged_where_it_is_called(tmp_path):
    assert b"Transfer-Encoding" in attack(tmp_path, "own_comparer").crashes[0].read_bytes()


@pytest.mark.parametrize("kind, seed, checksums", [
    ("nested_sums", LETTERS, 2), ("digest", LETTERS, 1), ("sum_in_text", b"some words*11", 1)])
def test_checksums_are_kept_right(tmp_path, kind, seed, checksums):
    done = attack(tmp_path, kind, seed=seed)
    assert done.crashes and stats(done.instance)["sp_checksums"] == str(checksums)


def test_checksums_in_a_program_with_a_main(tmp_path):
    target = build(tmp_path, SOURCE, "-DKIND=nested_sums", "-DWITH_MAIN", harness=False)
    done = fuzz(tmp_path, target, executions=30000, seeds=[LETTERS], env=ALONE)
    with saved(done.instance, "crashes")[0].open("rb") as crash:
        run(target, stdin=crash, status=-signal.SIGABRT)


def test_a_crash_that_needs_forgiveness_is_no_finding_and_ends_it(tmp_path):
    done = attack(tmp_path, "only_when_forgiven", executions=5000)
    assert not done.crashes and stats(done.instance)["sp_checksums"] == "0"


def test_two_fields_that_must_agree_are_no_checksum(tmp_path):
    done = attack(tmp_path, "twin_fields", seed=b"abcdabcdefghijkl", executions=5000)
    assert stats(done.instance)["sp_checksums"] == "0"


def test_no_hook_reads_what_the_program_does_not(tmp_path):
    target = build(tmp_path, SOURCE, "-DKIND=unreadable")
    fuzz(tmp_path, target, executions=2000, flags=["--ci"])


@pytest.mark.parametrize("looping", [False, True], ids=["harness", "each run its process's last"])
def test_the_queue_holds_only_what_the_plain_program_does(tmp_path, looping):
    flags = ["-DWITH_MAIN", "-DWITH_LOOP"] if looping else []
    target = build(tmp_path, SOURCE, "-DKIND=nested_sums", *flags, harness=not looping)
    done = fuzz(tmp_path, target, executions=3000, seeds=[LETTERS], flags=["--ci"], env=ALONE,
                status=None)
    assert stats(done.instance)["sp_checksums"] == "2"
    run(FUZZ.with_name("afl-showmap"), "-C", "-i", done.instance / "queue", "-o", tmp_path / "map",
        "--", target)
    assert len((tmp_path / "map").read_text().split()) == int(stats(done.instance)["edges_found"])


@pytest.mark.parametrize("name", """
    chained_sums compare_by_pointer float_window masked_word sealed_mutator wide_id""".split())
def test_the_cases_are_solved(tmp_path, name):
    target = build(tmp_path, TESTCASES / "compares" / f"{name}.c")
    assert saved(fuzz(tmp_path, target, executions=20000, env=ALONE).instance, "crashes")


def test_state_is_explored_behind_a_crc_in_every_frame(tmp_path):
    """The seed's one frame has a single byte that can change without changing the path."""
    target = build(tmp_path, TESTCASES / "compares" / "framed_door.c")
    phases = []
    for seed in (1, 2, 3):  # About one campaign in fourteen is slower than this budget.
        done = fuzz(tmp_path, target, executions=300000, seed=seed,
                    seeds=[bytes.fromhex("7e01c7bd35fa1a")])
        assert stats(done.instance)["sp_checksums"] == "1"
        phases += [x["features"]["nuniq"] for x in state(done.instance)["variables"]
                   if x["name"] == "door.phase"]
    assert sorted(phases)[1] >= 4


def test_the_harnesss_mutator_gets_operands_that_only_it_can_find(tmp_path):
    target = build(tmp_path, TARGETS / "mutate" / "scrambled.c")
    done = fuzz(tmp_path, target, executions=50000, seeds=[LETTERS],
                env={**ALONE, "AFL_CUSTOM_MUTATOR_ONLY": "1"})
    assert saved(done.instance, "crashes")


def test_a_word_that_stands_only_in_a_table_is_tried(tmp_path):
    assert attack(tmp_path, "hashed_keyword", seed=b"begin x; end").crashes


@pytest.mark.parametrize("kind", ["far_index", "zero_divisor", "long_copy"])
def test_hazards_are_pushed_once_edges_stall(tmp_path, kind):
    target = build(tmp_path, TARGETS / "mutate" / "hazards.c", f"-DKIND={kind}",
                   "-fsanitize=address")
    # With no variable to steer by, only the stage of hazards is left.
    done = fuzz(tmp_path, target, executions=3_000_000, seeds=[bytes(64)],
                env={"AFL_BENCH_UNTIL_CRASH": "1", "AFL_SP_EXCLUDE": "*"})
    assert "op:hazard" in saved(done.instance, "crashes")[0].name


def test_the_study_of_one_slow_entry_does_not_hold_up_the_others(tmp_path):
    """Under -s it is length that makes an input slow. This one has hundreds of goals."""
    target = build(tmp_path, TARGETS / "mutate" / "lopsided.c")
    seeds = [random.Random(1).randbytes(250_000), *(b"%d" % x for x in range(30))]
    fuzz(tmp_path, target, executions=100_000, seeds=seeds,
         env={**ALONE, "RUN_LOG": str(tmp_path / "runs")})
    runs = (tmp_path / "runs").read_text()
    assert 32 <= max(runs.count("L", i, i + 300) for i in range(len(runs))) < 150
