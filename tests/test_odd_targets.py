"""Targets that do odd things to their own process, and machines with tight limits."""
import functools
import platform

import pytest

from ci_support import groups
from support import CC, FUZZ, TARGETS, build, fuzz, make_seeds, run, saved, state, stats

ODD = TARGETS / "runtime" / "odd.c"
WRAPPED = "open write pwrite read close unlink stat mmap fork kill syscall clock_gettime " \
    "ftruncate lseek fcntl"


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    @functools.cache
    def built(*flags):
        return build(tmp_path_factory.mktemp("odd"), ODD, "-w", *flags,
                     harness="-DHARNESS" in flags)
    return built


def crash_of(folder, *target, env=None):
    done = fuzz(folder, *target, executions=20_000, seeds=[b"aaaa"],
                env={"AFL_BENCH_UNTIL_CRASH": "1", "AFL_SP_FEEDBACK": "none", **(env or {})})
    crash, = saved(done.instance, "crashes")
    assert crash.read_bytes().startswith(b"step")
    return done


@pytest.mark.parametrize("oddity, flags, arguments", [
    ("executes_itself", ["-DDEFERRED"], []),
    ("executes_itself", [], ["@@"]),
    ("moves_stdin", ["-DDEFERRED"], []),
    ("forbids_writing", ["-DDEFERRED"], []),
    ("forbids_writing", ["-DDEFERRED"], ["@@"]),
    ("forbids_opening", ["-DDEFERRED"], []),
    ("", ["-DWRAPPED", *(f"-Wl,--wrap={name},--defsym=__wrap_{name}=refuse"
                         for name in WRAPPED.split())], ["@@"]),
    ("", ["-DHARNESS"], []),
])
def test_inputs_and_coverage_get_through(odd, tmp_path, oddity, flags, arguments):
    done = crash_of(tmp_path, odd(*flags), *arguments, env={"ODD": oddity})
    assert [group["status"] for group in groups(done.instance)] == ["confirmed"]


def test_an_early_fork_server_keeps_the_constructors_threads(odd, tmp_path):
    env = {"ODD": "has_a_static_thread"}
    refused = fuzz(tmp_path, odd(), executions=1, flags=["-t", 50], env=env, status=1)
    assert "AFL_EARLY_FORKSERVER" in refused.stdout
    crash_of(tmp_path, odd(), env={**env, "AFL_EARLY_FORKSERVER": "1"})


def test_killed_runs_leave_no_temporary_files(odd, tmp_path):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    done = fuzz(tmp_path, odd(), executions=3000, env={"ODD": "litters", "TMPDIR": temporary})
    assert "sig:09" in str(saved(done.instance, "crashes")) and not list(temporary.iterdir())
    fuzz(tmp_path, odd(), executions=100, flags=["-S", "own"],
         env={"ODD": "litters", "AFL_TARGET_ENV": f"TMPDIR={temporary}"})
    assert list(temporary.glob("scratch*"))


@pytest.mark.parametrize("limit", ["-n 32", "-v 800000"])
def test_a_tight_limit_spoils_neither_fuzzing_nor_triage(odd, tmp_path, limit):
    done = run("sh", "-c", f'ulimit {limit} && exec "$@"', "sh", FUZZ, "--ci", "-E", 1, "-i",
               make_seeds(tmp_path, b"a", b"step"), "-o", tmp_path / "out", odd(), status=2)
    assert "ABRT in parse" in done.stdout


def test_a_limit_that_afls_protocol_cannot_meet_is_named(tmp_path):
    run("/usr/bin/afl-clang-fast", "-w", ODD, "-o", tmp_path / "peer")
    command = [FUZZ, "-E", 1, "-i", make_seeds(tmp_path), "-o", tmp_path / "out", tmp_path / "peer"]
    run("sh", "-c", 'ulimit -Sn 150 && exec "$@"', "sh", *command)
    assert "ulimit -n" in run("sh", "-c", 'ulimit -n 150 && exec "$@"', "sh", *command,
                              status=1).stdout


def test_settings_that_have_no_effect_are_named(odd, tmp_path):
    names = ["AFL_SHA1_FILENAMES", "AFL_PERSISTENT_RECORD", "AFL_NOT_A_THING"]
    printed = fuzz(tmp_path, odd(), executions=1, env=dict.fromkeys(names, "1")).stdout
    assert all(name in printed for name in names)
    assert "/no/such.so" in fuzz(tmp_path, odd(), executions=1, status=1,
                                 env={"AFL_PRELOAD": "/no/such.so"}).stdout
    assert "AFL_LLVM_INJECTIONS_SQL" in run(CC, "-w", ODD, "-o", tmp_path / "x",
                                            env={"AFL_LLVM_INJECTIONS_SQL": "1"}).stdout


def test_resuming_removes_the_file_that_afl_would_trust(odd, tmp_path):
    instance = fuzz(tmp_path, odd(), executions=1).instance
    (instance / "fastresume.bin").touch()
    run(FUZZ, "-i", "-", "-o", tmp_path / "out", "-E", 1, odd())
    assert not (instance / "fastresume.bin").exists()


def test_annotations_are_announced(tmp_path):
    for flags, announced in (["-DHINTED"], True), ([], False):
        program = build(tmp_path, TARGETS / "tools" / "walker.c", *flags)
        assert ("IJON annotations" in fuzz(tmp_path, program, executions=1).stdout) == announced


def test_our_macros_show_neither_in_stability_nor_among_the_variables(tmp_path):
    done = fuzz(tmp_path, build(tmp_path, TARGETS / "wrapper" / "loop.c", harness=False),
                executions=50_000)
    assert stats(done.instance)["stability"] == "100.00%"
    names = [variable["name"] for variable in state(done.instance)["variables"]]
    assert "depth" in names and not any("__" in name for name in names)


def test_probes_change_no_floating_point_flag(tmp_path):
    done = fuzz(tmp_path, build(tmp_path, TARGETS / "plugin" / "floats.c", "-lm"),
                executions=50_000)
    assert {"level", "ratio"} <= {variable["name"]
                                  for variable in state(done.instance)["variables"]}
    assert not saved(done.instance, "crashes")


def test_a_target_of_another_abi_is_fuzzed_with_one_note(odd, tmp_path):
    older = tmp_path / "older"
    older.write_bytes(odd().read_bytes().replace(b"AFL_SP_ABI_2", b"AFL_SP_ABI_1"))
    older.chmod(0o755)
    done = fuzz(tmp_path, older, executions=2000, seeds=[b"stea"])
    assert done.stdout.count("[!]") - done.stdout.count("[!] Crash") \
        == done.stdout.count("rebuild it") == 1
    assert len(saved(done.instance, "queue")) > 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the mock reads x86-64's registers")
def test_pages_of_64_kib(odd, tmp_path):
    run("cc", TARGETS / "runtime" / "large_pages.c", "-o", tmp_path / "mock")
    done = crash_of(tmp_path, tmp_path / "mock", odd(), env={"AFL_SKIP_BIN_CHECK": "1"})
    assert "State is inferred only" not in done.stdout
