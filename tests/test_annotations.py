"""IJON's annotations: the effect of each, and the examples of its paper."""
import subprocess

import pytest

from support import (CC, CXX, FUZZ, ROOT, TARGETS, TESTCASES, build, environment, fuzz,
                     make_seeds, run, saved, wait_until)

HERE = TARGETS / "wrapper"
EXAMPLES = TESTCASES / "ijon"
BY_HAND = {"AFL_SP_FEEDBACK": "none", "AFL_BENCH_UNTIL_CRASH": "1"}


@pytest.mark.parametrize("compiler, flags", [
    (CC, "-std=c89 -O0"), (CC, "-std=c17 -O2"),
    (CXX, "-x c++ -std=c++98 -O2"), (CXX, "-x c++ -std=c++20 -O0")])
def test_each_annotation_has_its_effect(tmp_path, compiler, flags):
    run(compiler, "-c", "-pedantic", "-Wall", "-Wextra", "-Werror", *flags.split(),
        HERE / "annotations.c", cwd=tmp_path)
    run("cc", f"-I{ROOT}", "annotations.o", HERE / "recorder.c", ROOT / "sp_runtime/ijon_hints.c",
        ROOT / "build/lib/libafl-sp-ijon.a", "-lstdc++", cwd=tmp_path)
    # The hash of the stack does not move with the address at which the program is loaded.
    assert run(tmp_path / "a.out").stdout == run(tmp_path / "a.out").stdout


ROADBLOCKS = ["maze_easy", "maze_hard", "hash_map", "login", "checksum"]


def fuzz_example(folder, name, *flags, executions=3_000_000):
    program = build(folder, EXAMPLES / f"{name}.c", *flags)
    return fuzz(folder, program, executions=executions, env=BY_HAND).instance


@pytest.mark.parametrize("name", ROADBLOCKS)
def test_example_is_solved_with_its_annotation(tmp_path, name):
    assert saved(fuzz_example(tmp_path, name, "-DHINTED"), "crashes")


@pytest.mark.parametrize("name", ROADBLOCKS)
def test_example_is_not_solved_without_it(tmp_path, name):
    assert not saved(fuzz_example(tmp_path, name, executions=1_000_000), "crashes")


def test_disabled_code_does_not_flood_the_queue(tmp_path):
    """Without the annotation the bug is found too, but later."""
    instance = fuzz_example(tmp_path, "enable", "-DHINTED")
    assert saved(instance, "crashes") and len(saved(instance, "queue")) < 50
    assert len(saved(fuzz_example(tmp_path, "enable", executions=20_000), "queue")) > 200


def test_aflplusplus_picks_up_what_an_annotated_instance_found(tmp_path):
    """AFL++ runs on a build of its own, with no annotation, before and after."""
    source, out, seeds = HERE / "roadblock.c", tmp_path / "out", make_seeds(tmp_path)
    annotated = build(tmp_path, source, "-DHINTED")
    run("/usr/bin/afl-clang-fast", "-fsanitize=fuzzer", source, "-o", tmp_path / "plain")
    settings = {"AFL_SKIP_CPUFREQ": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
                "AFL_NO_UI": "1", "AFL_SYNC_TIME": "1"}
    peer = subprocess.Popen(["/usr/bin/afl-fuzz", "-M", "main", "-i", seeds, "-o", out, "--",
                             tmp_path / "plain"], env=environment(settings),
                            stdout=subprocess.DEVNULL)
    try:
        wait_until(lambda: (out / "main/fuzzer_stats").exists() or peer.poll(), "AFL++ to start")
        run(FUZZ, "-S", "side", "-i", seeds, "-o", out, "-s", 1, "-E", 1_000_000, "--", annotated,
            env={"AFL_SP_FEEDBACK": "none"})

        def passed(instance):
            return [path for path in saved(out / instance, "queue")
                    if path.read_bytes().startswith(b"open sesame")]
        assert passed("side")
        wait_until(lambda: passed("main") or peer.poll() is not None, "AFL++ to sync")
        assert "sync:side" in passed("main")[0].name
    finally:
        peer.terminate()
        peer.wait()
