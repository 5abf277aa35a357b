"""The AFL_* variables that decide how afl-fuzz starts, judges and ends its target."""
import pytest

from support import ROOT, TARGETS, CC, build, fuzz, make_seeds, run, saved, stats

WORDS = TARGETS / "tools" / "words.c"
SOURCES = TARGETS / "front"


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    return build(tmp_path_factory.mktemp("words"), WORDS, harness=False)


def library(folder, text):
    (folder / "library.c").write_text("#include <signal.h>\n#include <stdio.h>\n"
                                      "#include <stdlib.h>\n#include <unistd.h>\n" + text)
    run("cc", "-shared", "-fPIC", folder / "library.c", "-o", folder / "library.so")
    return folder / "library.so"


def test_the_target_gets_its_libraries_and_variables_and_may_be_heard(tmp_path, words):
    env = {"AFL_TARGET_ENV": "A=1 GREETING='hello there'", "AFL_PRELOAD": library(tmp_path, """
        __attribute__((constructor)) void greet(void) { dprintf(1, "%s!", getenv("GREETING")); }
        """)}
    assert "hello there!" not in fuzz(tmp_path, words, executions=1, env=env).stdout
    env["AFL_DEBUG_CHILD"] = "0"
    assert fuzz(tmp_path, words, executions=1, env=env).stdout.count("hello there!") == 1


def test_an_exit_code_can_be_a_crash(tmp_path, words):
    for code, is_crash in (("3", True), ("4", False)):
        done = fuzz(tmp_path, words, executions=1, seeds=[b"a", b"exit"],
                    env={"AFL_CRASH_EXITCODE": code, "AFL_CRASHING_SEEDS_AS_NEW_CRASH": "1"})
        assert [",sig:00," in path.name for path in saved(done.instance, "crashes")] == \
            [True] * is_crash


def test_the_fork_server_gets_the_signal_that_was_asked_for(tmp_path, words):
    env = {"AFL_FORK_SERVER_KILL_SIGNAL": "12", "AFL_DEBUG_CHILD": "1",
           "AFL_PRELOAD": library(tmp_path, """
        static void leave(int number) { dprintf(1, "left at %d", number); _exit(0); }
        __attribute__((constructor)) void prepare(void) { signal(12, leave); }
        """)}
    assert "left at 12" in fuzz(tmp_path, words, executions=1, env=env).stdout


def test_a_slow_run_is_a_hang_only_past_the_longer_timeout(tmp_path):
    target = build(tmp_path, SOURCES / "slow.c")
    for limit, hangs in (("50", True), ("60000", False)):
        done = fuzz(tmp_path, target, executions=40, flags=["-t", 50, "-G1"], seeds=[b"a"],
                    env={"AFL_HANG_TMOUT": limit})
        assert int(stats(done.instance)["total_tmout"]) > 0
        assert bool(saved(done.instance, "hangs")) == hangs


@pytest.mark.parametrize("compiler", [CC, "/usr/bin/afl-clang-fast"], ids=["ours", "peer"])
def test_modes_can_be_forced_on_a_program_without_signatures(tmp_path, compiler):
    run(compiler, SOURCES / "unsigned_modes.c", "-o", tmp_path / "target")
    seeds = make_seeds(tmp_path, b"a", b"b", b"c")

    def printed(env, *arguments):
        return run(ROOT / "afl-showmap", "-i", seeds, "-o", tmp_path / "maps", tmp_path / "target",
                   *arguments, env={"AFL_DEBUG_CHILD": "1", "AFL_QUIET": "1", **env}).stdout
    assert printed({}).count("set-up") == 3
    assert printed({"AFL_DEFER_FORKSRV": "1"}).count("set-up") == 1
    assert printed({"AFL_DEFER_FORKSRV": "1", "AFL_PERSISTENT": "1"}, "loop").count("process") == 1


def test_the_screen_can_be_forced(tmp_path, words):
    assert "\033[" in fuzz(tmp_path, words, executions=1, env={"AFL_FORCE_UI": "1"}).stdout
