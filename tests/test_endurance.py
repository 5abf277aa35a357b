"""Runs end when they should, and what they have learnt outlives kills."""
import random
import shutil
import sys
import time

import pytest

from front_support import CRASHES, Running, gate
from support import FUZZ, TARGETS, TESTCASES, build, fuzz, make_seeds, run, saved, state, stats

__all__ = ["gate"]

DAY_MS = 86_400_000
PRINT_PEAK_KB = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
                 "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")


@pytest.fixture(scope="module")
def stall(tmp_path_factory):
    return build(tmp_path_factory.mktemp("stall"), TARGETS / "front" / "stall.c")


def limited(limit, seconds):
    """The flags and the variables that set a limit."""
    return (["-V", seconds], {}) if limit == "-V" else ([], {limit: str(seconds)})


def until_reached(attempt):
    """A loaded machine may need a longer run to get as far as the moment under test."""
    assert any(attempt(seconds) for seconds in (1, 4, 16, 64))


@pytest.mark.parametrize("limit", ["-V", "AFL_EXIT_ON_TIME"])
@pytest.mark.parametrize("moment", ["start", "seed", "calibration", "tracing", "hang", "triage"])
def test_a_limit_ends_a_run_that_would_wait_a_day(tmp_path, stall, moment, limit):
    def attempt(seconds):
        folder = tmp_path / str(seconds)
        folder.mkdir()
        flags, env = limited(limit, seconds)
        env |= {"STALL": moment, "AFL_HANG_TMOUT": str(DAY_MS)}
        if moment in ("hang", "triage"):
            env["AFL_SP_FEEDBACK"] = "none"
        timeout_ms = 100 * seconds if moment == "hang" else DAY_MS
        run(FUZZ, "-i", make_seeds(folder), "-o", "out", "-t", timeout_ms, *flags, stall, env=env,
            cwd=folder)
        return (folder / moment).exists()
    until_reached(attempt)


@pytest.mark.parametrize("limit", ["-V", "AFL_EXIT_ON_TIME"])
def test_a_limit_ends_a_slow_crash_command(tmp_path, gate, limit):
    def attempt(seconds):
        flags, env = limited(limit, seconds)
        command = f"touch began; sleep {seconds + 30}; touch finished"
        run(FUZZ, "-i", make_seeds(tmp_path), "-o", "out", "-I", command, *flags, gate,
            env=env | CRASHES, cwd=tmp_path)
        return (tmp_path / "began").exists()
    until_reached(attempt)
    assert not (tmp_path / "finished").exists()


def test_new_states_do_not_put_the_end_off(tmp_path):
    program = build(tmp_path, TARGETS / "state" / "flood.c")
    printed = run(FUZZ, "-i", make_seeds(tmp_path), "-o", tmp_path / "out", program,
                  env={"AFL_EXIT_ON_TIME": "1"}).stdout
    assert "nothing new was found" in printed


def test_fifty_kills_keep_labels_pools_and_maxima(tmp_path):
    program = build(tmp_path, TESTCASES / "challenges" / "runner.c", "-DHINTED")
    # Left to the scheduler, the annotation would take nearly all of so short a run.
    instance = fuzz(tmp_path, program, executions=100_000,
                    env={"IJON_SCHEDULE_MAXMAP": "10"}).instance
    resume = ["-i-", "-o", instance.parent, "-t", 5000]

    def learnt():
        now = state(instance)
        assert {"player.x", "player.y"} <= {each["name"] for each in now["variables"]}
        return {each["id"]: each["cells"] for each in now["feedbacks"] if each["cells"]}

    def filled_slots():
        return {path.name for path in (instance / "ijon_max").glob("[0-9]*")}

    first, slots, moments = learnt(), filled_slots(), random.Random(2)
    assert len(first) > 5 and len(slots) > 1
    for life in range(50):
        saved_at = (instance / "sp_checkpoint").stat().st_mtime_ns
        with Running(tmp_path / "log", *resume, program) as fuzzer:
            # Killed while it loads, while it learns the labels again, or around a checkpoint.
            if life % 3:
                fuzzer.wait_ready()
            if life % 3 == 2:
                fuzzer.wait_for(lambda: (instance / "sp_checkpoint").stat().st_mtime_ns != saved_at,
                                "a checkpoint")
            time.sleep(moments.choice([0.005, 0.05]) * moments.random())
            assert fuzzer.poll() is None, fuzzer.printed()
        assert "sp_checkpoint" not in fuzzer.printed()
        now = learnt()
        assert all(now.get(key, 0) >= cells for key, cells in first.items())
    for path in (instance / "ijon_max").iterdir():
        path.unlink()
    run(FUZZ, *resume, "-E", 5000, program)
    assert filled_slots() >= slots


def test_a_resume_that_is_stopped_early_keeps_the_labels(tmp_path):
    program = build(tmp_path, TESTCASES / "challenges" / "maze.c")
    instance = fuzz(tmp_path, program, executions=50_000).instance
    before = state(instance)["variables"]
    run(FUZZ, "-i-", "-o", instance.parent, "-E", 1, program)
    assert before and state(instance)["variables"] == before


@pytest.fixture(scope="module")
def second_time(tmp_path_factory):
    return build(tmp_path_factory.mktemp("second_time"), TARGETS / "front" / "second_time.c")


def fuzz_second_time(folder, program, seed, env):
    run(FUZZ, "-i", make_seeds(folder, seed), "-o", "out", "-s", 1, "-E", 3000, "-t", 500, program,
        env={"AFL_SP_FEEDBACK": "none"} | env, cwd=folder)
    return folder / "out" / "default"


@pytest.mark.parametrize("seed", [b"a", b"!"])
def test_a_crash_during_calibration_is_saved(tmp_path, second_time, seed):
    instance = fuzz_second_time(tmp_path, second_time, seed, {})
    [crash] = saved(instance, "crashes")
    assert "op:calibrate" in crash.name and crash.read_bytes().startswith(b"!")
    source = int(crash.name.split("src:")[1][:6])
    assert saved(instance, "queue")[source].read_bytes().startswith(b"!")


def test_a_hang_during_calibration_is_saved(tmp_path, second_time):
    instance = fuzz_second_time(tmp_path, second_time, b"a", {"HANG": "1"})
    assert any("op:calibrate" in hang.name for hang in saved(instance, "hangs"))


def large_seeds(folder, megabytes):
    seeds = make_seeds(folder)
    for number in range(megabytes):
        with open(seeds / f"large{number}", "wb") as seed:
            seed.write(b"%d" % number)
            seed.truncate(1_000_000)
    return seeds


def test_memory_does_not_grow_with_the_queue(tmp_path, stall):
    def peak_megabytes(queue_megabytes):
        folder = tmp_path / str(queue_megabytes)
        folder.mkdir()
        printed = run(sys.executable, "-c", PRINT_PEAK_KB, FUZZ, "-i",
                      large_seeds(folder, queue_megabytes), "-o", "out", "-s", 1, "-E", 3000,
                      stall, cwd=folder, env={"AFL_SP_FEEDBACK": "none"}).stdout
        assert int(stats(folder / "out" / "default")["corpus_count"]) > queue_megabytes
        shutil.rmtree(folder / "out")
        return int(printed.split()[-1]) // 1000
    assert peak_megabytes(400) < peak_megabytes(150) + 50


def test_operands_are_learnt_after_constants_fill_the_dictionary(tmp_path):
    functions, each = 180, 50
    source = tmp_path / "wordy.c"
    source.write_text(
        "#include <string.h>\nvolatile int sink;\n"
        + "".join(f"void unreached{function}(const char *text) {{\n"
                  + "".join(f'sink = strcmp(text, "word{function}.{i}");\n' for i in range(each))
                  + "}\n" for function in range(functions))
        + 'char keyword[] = "built at run time";\n'
        "int LLVMFuzzerTestOneInput(const char *data, size_t size) {\n"
        "if (size >= 8 && memcmp(data, keyword, 8) == 0) sink = 1;\n"
        "if (size >= 16 && memcmp(data + 8, keyword + 8, 8) == 0) sink = 2;\n"
        "return 0; }\n")
    program = build(tmp_path, source, "-O0")
    instance = fuzz(tmp_path, program, executions=50_000, seeds=[b"0123456789abcdef"]).instance
    assert int(stats(instance)["auto_dict_entries"]) > functions * each
