"""-w: the plain build is fuzzed, and the sanitizer builds get what behaves in a new way."""
from ci_support import ASAN, PLAIN, built, ci, groups, shell  # noqa: F401
from support import FUZZ, TARGETS, build, fuzz, run, saved, stats

HARMLESS, HARMFUL = b"A\1", b"A\x1e"


def test_a_bug_that_only_the_sanitizer_sees_is_found_and_explained(tmp_path, built):  # noqa: F811
    plain, checked = built("quiet_overflow", PLAIN), built("quiet_overflow", ASAN)
    done = ci(tmp_path, plain, status=2, seeds=[HARMLESS], flags=["-w", checked], executions=20000)
    group = groups(done.instance)[0]
    assert group["kind"] == "heap-buffer-overflow" and str(checked) in group["command"]
    assert "heap-buffer-overflow" in shell(group["command"], cwd=tmp_path).stdout


def test_only_new_behaviour_is_run_again(tmp_path, built):  # noqa: F811
    plain, checked = built("quiet_overflow", PLAIN), built("quiet_overflow", ASAN, "-DFIXED")
    done = fuzz(tmp_path, plain, executions=50000, flags=["-w", checked])
    assert 0 < int(stats(done.instance)["sp_sanitizer_execs"]) < 5000


def test_a_seed_is_judged_by_every_build_until_it_is_fixed(tmp_path, built):  # noqa: F811
    plain, fixed = built("quiet_overflow", PLAIN), built("quiet_overflow", ASAN, "-DFIXED")
    both = ["-w", fixed, "-w", built("quiet_overflow", ASAN)]
    ci(tmp_path, plain, status=2, seeds=[HARMFUL], flags=both, executions=1)
    ci(tmp_path, plain, status=2, seeds=[HARMLESS], flags=both, executions=1)

    blind = ci(tmp_path, plain, status=0, seeds=[HARMLESS])
    assert "lacks the sanitizer" in blind.stdout
    assert groups(blind.instance)[0]["status"] == "unchecked"

    done = ci(tmp_path, plain, status=0, seeds=[HARMLESS], flags=["-w", fixed])
    assert groups(done.instance)[0]["status"] == "fixed"
    assert "Leaks were not looked for in the builds of -w" in done.stdout


def test_a_program_with_a_main_and_a_file(tmp_path):
    source = TARGETS / "ci" / "quiet_overflow.c"
    main = TARGETS.parent.parent / "experimental" / "yard" / "native" / "file_main.c"
    (tmp_path / "asan").mkdir()
    plain = build(tmp_path, source, main, harness=False)
    checked = build(tmp_path / "asan", source, main, "-fsanitize=address", harness=False)
    done = fuzz(tmp_path, plain, "@@", executions=20000, seeds=[HARMLESS], flags=["-w", checked],
                env={"AFL_BENCH_UNTIL_CRASH": "1"})
    assert run(checked, saved(done.instance, "crashes")[0], status=None).returncode


def test_a_missing_build_and_a_blind_run_are_refused(tmp_path, built):  # noqa: F811
    plain = built("quiet_overflow", PLAIN)
    done = fuzz(tmp_path, plain, executions=10, flags=["-w", tmp_path / "nothing"], status=1)
    assert f"{tmp_path}/nothing" in done.stdout
    assert "-w" in run(FUZZ, "-i", tmp_path, "-o", tmp_path / "o", "-n", "-w", plain, plain,
                       status=1).stdout


def test_crashes_on_the_same_edges_are_told_apart_by_their_place(tmp_path, built):  # noqa: F811
    """Both seeds run both reads, and each fails in another."""
    done = fuzz(tmp_path, built("quiet_overflow", ASAN), executions=1,
                seeds=[HARMLESS, b"A\1B\1A\x1e", b"A\1B\1B\x1e"],
                env={"AFL_CRASHING_SEEDS_AS_NEW_CRASH": "1"})
    assert len(saved(done.instance, "crashes")) == 2


def test_new_sets_of_edges_behind_a_checksum_and_their_crashes(tmp_path, built):  # noqa: F811
    done = fuzz(tmp_path, built("combinations", PLAIN), executions=200000, seeds=[b"abcdefgh"],
                flags=["-w", built("combinations", ASAN)], env={"AFL_SP_FEEDBACK": "none"})
    assert stats(done.instance)["sp_checksums"] == "1"
    assert int(stats(done.instance)["sp_sanitizer_execs"]) >= 256
    assert len({x.read_bytes()[4] for x in saved(done.instance, "crashes")}) > 1
