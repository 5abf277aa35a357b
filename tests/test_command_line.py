"""afl-fuzz's flags, messages and exits, as people and other fuzzers' scripts use them."""
import os
import re
import signal
import subprocess

import pytest

from front_support import CRASHES, Running, contents, counter, gate
from support import FUZZ, PATIENCE, fuzz, make_seeds, run, saved, stats

__all__ = ["gate"]


def test_help_and_manual_name_the_same_options():
    helped = run(FUZZ, "--help").stdout
    assert max(len(line) for line in helped.splitlines()) <= 80
    page = run(FUZZ, "--man").stdout
    rendered = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", input=page).stdout
    assert "warning" not in rendered
    names = set(re.findall(r"^  (-\S+|[A-Z_]{6,})", helped, re.M))
    assert {"-i", "--ci", "AFL_SP_EPOCH", "AFL_AUTORESUME"} <= names
    assert [name for name in names if name not in rendered] == []


def test_cargo_afl_finds_a_version():
    assert re.search(r"afl-fuzz\+\+\d+\.\d+[a-z]\s", run(FUZZ, status=1).stdout)
    assert "afl-sp " in run(FUZZ, "--version").stdout


@pytest.mark.parametrize("flags, env, cause", [
    (["-t", "soon"], {}, "Bad value 'soon' for -t"),
    (["-Q"], {}, "-Q is not supported"),
    (["-i", "absent"], {}, "Cannot read the seed folder 'absent'"),
    (["-i", "-"], {}, "no run to resume"),
    (["-o", "seeds/seed0/out"], {}, "Not a directory"),
    ([], {"AFL_SP_EPOCH": "often"}, "Bad value 'often' for AFL_SP_EPOCH"),
    ([], {"AFL_POST_LIBRARY": "post.so"}, "export afl_custom_post_process"),
    ([], {"AFL_CUSTOM_MUTATOR_LATE_SEND": "1"}, "LATE_SEND is not supported"),
    ([], {"AFL_TMPDIR": "absent"}, "AFL_TMPDIR"),
])
def test_bad_input_gets_its_cause(tmp_path, gate, flags, env, cause):
    make_seeds(tmp_path)
    printed = run(FUZZ, "-i", "seeds", "-o", "out", *flags, gate, env=env, cwd=tmp_path,
                  status=1).stdout
    assert "[-] PROGRAM ABORT : " in printed and cause in printed


def test_oss_fuzz(tmp_path, gate):
    (tmp_path / "words").write_text('"abc"\n')
    env = {"AFL_QUIET": "1", "AFL_NO_UI": "1", "AFL_FAST_CAL": "1", "AFL_IGNORE_PROBLEMS": "1"}
    with Running(tmp_path / "log", "-c", gate, "-x", tmp_path / "words", "-t", "5000+", "-i",
                 make_seeds(tmp_path), "-o", tmp_path / "out", "--", gate, env=env) as fuzzer:
        fuzzer.wait_ready()
        assert fuzzer.stop(signal.SIGINT) == 0


def test_clusterfuzz(tmp_path, gate):
    seeds, instance = make_seeds(tmp_path, b"a", b"!"), tmp_path / "out" / "default"
    for start in (f"-i{seeds}", "-i-"):
        with Running(tmp_path / "log", "-Sdefault", start, f"-o{tmp_path}/out", "-mnone", "-prare",
                     "-l2", "-L0", "-Z", "-Pexplore", "-abinary", "-t5000+", gate, 2147483647,
                     env=CRASHES) as fuzzer:
            fuzzer.wait_ready()
            fuzzer.wait_for(lambda: saved(instance, "crashes"), "a crash")
            assert fuzzer.stop(signal.SIGTERM) == 0
            assert fuzzer.printed().count("no effect") == 1
            if start != "-i-":
                assert re.search(r"Test case 'id:\d+,orig:seed1' results in a crash",
                                 fuzzer.printed())
    names = [path.name for path in saved(instance, "queue")]
    assert all(re.match(r"id:\d{6},", name) for name in names)
    assert sum("orig" in name for name in names) == 1
    assert counter(instance, "unique_crashes") == len(saved(instance, "crashes"))
    assert (instance / "cmdline").read_text() == f"{gate}\n2147483647\n"


def test_a_target_that_cannot_start_gets_the_phrases_that_scripts_match(tmp_path):
    printed = fuzz(tmp_path, "/bin/true", executions=1, status=1).stdout
    assert "PROGRAM ABORT : No instrumentation detected" in printed
    printed = fuzz(tmp_path, "sh", "-c", "kill -SEGV $$", executions=1, status=1,
                   env={"AFL_SKIP_BIN_CHECK": "1"}).stdout
    assert "target binary crashed" in printed


def test_fuzzbench(tmp_path, gate):
    run(FUZZ, "-i", make_seeds(tmp_path), "-o", tmp_path / "out", "-d", "-m", "none", "-p", "fast",
        "-t", "1000+", "-E", 2000, "-T", "a: b:", "--", gate, 2147483647)
    lines = (tmp_path / "out" / "default" / "fuzzer_stats").read_text().splitlines()
    values = {key.strip(): value for key, value in (line.split(": ") for line in lines)}
    assert float(values["execs_per_sec"]) > 0


def test_time_limits_end_a_run(tmp_path, gate):
    seeds = make_seeds(tmp_path)
    for name, flags, env in (("a", ["-V", "1"], {}), ("b", [], {"AFL_EXIT_ON_TIME": "0.2"}),
                             ("c", ["-V0"], {})):
        run(FUZZ, "-i", seeds, "-o", tmp_path / name, *flags, gate, env=env)
    assert counter(tmp_path / "a" / "default", "run_time") >= 1


def test_the_crash_command_gets_each_path(tmp_path, gate):
    script = tmp_path / "notify"
    script.write_text(f'#!/bin/sh\necho "$1" >>{tmp_path}/told\n')
    script.chmod(0o755)
    for command in (script, f'echo "$1" >>{tmp_path}/told'):
        done = fuzz(tmp_path, gate, executions=50000, flags=["-I", command], env=CRASHES)
        crashes = [str(path) for path in saved(done.instance, "crashes")]
        assert crashes and (tmp_path / "told").read_text().splitlines() == crashes
        assert all(path in done.stdout for path in crashes)
        (tmp_path / "told").unlink()


@pytest.mark.parametrize("flags, argument, env, expected", [
    (["-e", "png"], "@@", {}, r"out/\.cur_input\.png"),
    (["-N"], "@@", {"AFL_TMPDIR": "."}, r"\.cur_input-\w+"),
    (["-f", "fixed"], "fixed", {}, "fixed"),
])
def test_a_blind_run_puts_the_input_where_it_is_asked(tmp_path, flags, argument, env, expected):
    script = 'test -s "$0" && realpath --relative-to=. "$0" >seen'
    run(FUZZ, "-n", "-i", make_seeds(tmp_path), "-o", "out", "-E", 1, *flags, "sh", "-c", script,
        argument, env=env, cwd=tmp_path)
    assert re.fullmatch(expected, (tmp_path / "seen").read_text().strip())
    assert saved(tmp_path / "out", "queue") and not list(tmp_path.rglob(".cur_input*"))


def test_exploring_a_crash_keeps_only_crashes(tmp_path, gate):
    done = fuzz(tmp_path, gate, executions=600, seeds=[b"!", b"a"], flags=["-C"], env=CRASHES)
    assert len(contents(done.instance)) > 1
    assert all(content.startswith(b"!") for content in contents(done.instance))


def test_lengths_are_kept_to(tmp_path, gate):
    done = fuzz(tmp_path, gate, executions=20000, seeds=[b"aaaaaa"], flags=["-g5", "-G8"])
    lengths = [len(content) for content in contents(done.instance)]
    assert len(lengths) > 3 and min(lengths) >= 5 and max(lengths) <= 8


@pytest.mark.parametrize("name", ["AFL_BENCH_JUST_ONE", "AFL_BENCH_UNTIL_CRASH",
                                  "AFL_EXIT_WHEN_DONE"])
def test_variables_end_a_run(tmp_path, gate, name):
    env = {name: "1", "AFL_NO_CRASH_README": "1", **(CRASHES if "CRASH" in name else {})}
    done = fuzz(tmp_path, gate, executions=10**8, flags=["-G1"], env=env)
    assert counter(done.instance, "execs_done") < 10**8
    assert len(list((done.instance / "crashes").iterdir())) == ("CRASH" in name)


def test_log_lines_are_plain(tmp_path, gate):
    printed = fuzz(tmp_path, gate, executions=2000, flags=["-T", "a\033[2J\nb"]).stdout
    assert "\033" not in printed and "a?[2J?b" in printed
    assert re.search(r"^\[\*\] .* runs .* edges", printed, re.M)


@pytest.mark.parametrize("how", ["closed", "broken"])
def test_a_run_outlives_its_stdout(tmp_path, gate, how):
    reading, writing = os.pipe()
    os.close(reading)
    with Running(tmp_path / "log", "-i", make_seeds(tmp_path), "-o", tmp_path / "out", "-E", 5000,
                 gate, stdout=writing, stderr=subprocess.DEVNULL,
                 preexec_fn=lambda: how == "closed" and os.closerange(0, 3)) as fuzzer:
        assert fuzzer.wait(PATIENCE) == 0
    os.close(writing)
    assert counter(tmp_path / "out" / "default", "execs_done") >= 5000


def test_cpu_binding(tmp_path, gate):
    cpu = min(os.sched_getaffinity(0))
    done = fuzz(tmp_path, gate, executions=100, flags=["-b", cpu])
    assert stats(done.instance)["cpu_affinity"] == str(cpu)
    assert "runs unbound" in fuzz(tmp_path, gate, executions=100, flags=["-b", 1023]).stdout
    run("taskset", "-c", cpu, FUZZ, "-i-", "-o", tmp_path / "out", "-E", 100, gate,
        env={"AFL_NO_AFFINITY": ""})
    assert stats(done.instance)["cpu_affinity"] == str(cpu)
