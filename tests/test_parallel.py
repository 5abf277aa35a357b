"""Several instances in one folder: ours, AFL++'s, and those of -j."""
import os
import signal

import pytest

from front_support import (CRASHES, GATE, SECRET, Running, contents, counter, gate,
                           processes_naming)
from support import FUZZ, PATIENCE, fuzz, make_seeds, run, saved, wait_until

__all__ = ["gate"]

AFL = "/usr/bin/afl-fuzz"
AFL_ENV = {"AFL_SKIP_CPUFREQ": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}


@pytest.fixture(scope="module")
def afl_gate(tmp_path_factory):
    program = tmp_path_factory.mktemp("afl") / "gate"
    run("/usr/bin/afl-clang-fast", "-fsanitize=fuzzer", GATE, "-o", program)
    return program


def turn(folder, fuzzer, role, name, target, seed=b"a", env=None):
    """A short run that first reads its peers."""
    seeds = folder / f"seeds-{name}"
    seeds.mkdir(exist_ok=True)
    (seeds / "seed").write_bytes(seed)
    run(fuzzer, role, name, "-i", seeds, "-o", folder / "out", "-s", 1, "-E", 3000, "-t", 5000,
        "--", target, env={**AFL_ENV, "AFL_IMPORT_FIRST": "1", **(env or {})})
    return folder / "out" / name


def imported_secret(instance, peer):
    return any(f"sync:{peer}," in path.name and path.read_bytes() == SECRET
               for path in saved(instance, "queue"))


def test_we_read_afl_and_resume_its_folder(tmp_path, gate, afl_gate):
    theirs = turn(tmp_path, AFL, "-M", "theirs", afl_gate, SECRET)
    assert imported_secret(turn(tmp_path, FUZZ, "-S", "ours", gate), "theirs")
    before, executions = saved(theirs, "queue"), counter(theirs, "execs_done")
    turn(tmp_path, FUZZ, "-M", "theirs", gate, env={"AFL_AUTORESUME": "1"})
    assert saved(theirs, "queue")[:len(before)] == before
    assert counter(theirs, "execs_done") >= executions + 3000


def test_an_afl_main_reads_us_and_resumes_our_folder(tmp_path, gate, afl_gate):
    turn(tmp_path, FUZZ, "-S", "ours", gate, SECRET)
    assert imported_secret(turn(tmp_path, AFL, "-M", "theirs", afl_gate), "ours")
    assert SECRET in contents(turn(tmp_path, AFL, "-S", "ours", afl_gate,
                                   env={"AFL_AUTORESUME": "1"}))


def test_an_afl_secondary_reads_our_main(tmp_path, gate, afl_gate):
    with Running(tmp_path / "log", "-M", "ours", "-i", make_seeds(tmp_path, SECRET), "-o",
                 tmp_path / "out", gate) as main:
        main.wait_ready()
        main.send_signal(signal.SIGSTOP)
        assert imported_secret(turn(tmp_path, AFL, "-S", "theirs", afl_gate), "ours")
        main.send_signal(signal.SIGCONT)
        assert main.stop(signal.SIGHUP) == 0
    assert not (tmp_path / "out" / "ours" / "is_main_node").exists()


def test_sync_can_be_off_or_last(tmp_path, gate):
    turn(tmp_path, FUZZ, "-S", "first", gate, SECRET)
    assert SECRET not in contents(turn(tmp_path, FUZZ, "-S", "off", gate, env={"AFL_NO_SYNC": "1"}))
    last = {"AFL_IMPORT_FIRST": "", "AFL_SYNC_TIME": "60", "AFL_FINAL_SYNC": "1"}
    assert imported_secret(turn(tmp_path, FUZZ, "-S", "last", gate, env=last), "first")


def test_a_peers_oversized_input_gets_one_note(tmp_path, gate):
    queue = tmp_path / "out" / "peer" / "queue"
    queue.mkdir(parents=True)
    for number, content in enumerate([bytes(2 << 20), bytes(3 << 20), SECRET]):
        (queue / f"id:{number:06}").write_bytes(content)
    done = fuzz(tmp_path, gate, executions=100, env={"AFL_IMPORT_FIRST": "1"})
    assert done.stdout.count("are not imported") == 1 and imported_secret(done.instance, "peer")


def jobs(folder, *arguments, **keywords):
    return Running(folder / "log", "-j", 2, "-i", make_seeds(folder), "-o", folder / "out",
                   "-t", 5000, *arguments, **keywords)


def test_jobs_pass_on_a_foreign_find_and_stop_together(tmp_path, gate):
    (tmp_path / "corpus").mkdir()
    with jobs(tmp_path, "-F", tmp_path / "corpus", gate, start_new_session=True) as fuzzer:
        fuzzer.wait_ready()
        (tmp_path / "corpus" / "any name").write_bytes(SECRET)
        fuzzer.wait_for(lambda: SECRET in contents(tmp_path / "out" / "default-2"), "the import")
        os.killpg(fuzzer.pid, signal.SIGINT)
        assert fuzzer.wait(PATIENCE) == 0
    assert fuzzer.printed().count("Stopped") == 2
    assert processes_naming(tmp_path) == []


def test_a_run_resumes_with_more_jobs(tmp_path, gate):
    turn(tmp_path, FUZZ, "-S", "default", gate, SECRET)
    run(FUZZ, "-j2", "-i-", "-o", tmp_path / "out", "-E", 100, gate)
    assert SECRET in contents(tmp_path / "out" / "default-2")


def test_killed_jobs_leave_no_orphan(tmp_path, gate):
    with jobs(tmp_path, gate) as fuzzer:
        fuzzer.wait_ready()
    wait_until(lambda: not processes_naming(tmp_path), "the instances to go")


def test_the_other_jobs_outlive_a_killed_one(tmp_path, gate):
    second = tmp_path / "out" / "default-2"
    with jobs(tmp_path, gate) as fuzzer:
        fuzzer.wait_for((second / "fuzzer_stats").exists, "the second instance")
        os.kill(counter(second, "fuzzer_pid"), signal.SIGKILL)
        fuzzer.wait_for(lambda: "default-2 was ended by signal 9" in fuzzer.printed(), "the note")
        assert "Stopped" not in fuzzer.printed()
        assert fuzzer.stop(signal.SIGTERM) == 1


@pytest.mark.parametrize("flags, env, status", [
    (["--ci", "-E", 2000], {}, 0),
    (["--ci"], CRASHES, 2),
    ([], {**CRASHES, "AFL_BENCH_UNTIL_CRASH": "1"}, 0),
    (["--ci", "-x", "absent"], {}, 1),
])
def test_jobs_exit_as_one(tmp_path, gate, flags, env, status):
    with jobs(tmp_path, *flags, gate, env=env) as fuzzer:
        assert fuzzer.wait(PATIENCE) == status, fuzzer.printed()
    wait_until(lambda: not processes_naming(tmp_path), "the instances to go")
