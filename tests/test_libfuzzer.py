"""A harness that is run by hand, side by side with the same source under libFuzzer."""
import hashlib
import re
import shutil
import signal

import pytest

from ci_support import ASAN, PLAIN, SOURCES
from front_support import Running
from support import CC, FUZZ, ROOT, fuzz, run, saved

both = pytest.mark.parametrize("compiler", [CC, "clang"], ids=["ours", "libfuzzer"])


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder(path, *contents):
    path.mkdir()
    for number, content in enumerate(contents):
        (path / f"file{number}").write_bytes(content)
    return path


def by_content(path):
    return sorted(file.read_bytes() for file in path.iterdir())


def is_named_by_content(path, prefix=""):
    return path.name == prefix + hashlib.sha1(path.read_bytes()).hexdigest()


FAILURES = [
    ("crashes", PLAIN, [], 77, "crash", "ERROR: libFuzzer: deadly signal"),
    ("crashes", ASAN, ["-error_exitcode=9"], 9, "crash", "ERROR: libFuzzer: deadly signal"),
    ("overflows", ASAN, [], 1, "crash", "SUMMARY: AddressSanitizer: heap-buffer-overflow"),
    ("leaks", ASAN, [], 77, "leak", "ERROR: LeakSanitizer: detected memory leaks"),
    ("exits", PLAIN, [], 77, "crash", "ERROR: libFuzzer: fuzz target exited"),
    ("writes", ASAN, [], 77, "crash", "overwrites its const input"),
    ("asks_too_much", ASAN, [], 71, "oom", "ERROR: libFuzzer: out-of-memory (malloc(3221225472))"),
    ("leaks", ASAN, ["-malloc_limit_mb=1"], 77, "leak", "LeakSanitizer"),
    ("grows", ASAN, ["-malloc_limit_mb=1"], 71, "oom", "out-of-memory (malloc(1048576))"),
    ("hangs", PLAIN, ["-timeout=1"], 70, "timeout", "ERROR: libFuzzer: timeout after"),
]


@both
@pytest.mark.parametrize("rule, build, flags, status, artifact, said", FAILURES)
def test_failures(built, tmp_path, compiler, rule, build, flags, status, artifact, said):
    """While fuzzing, then from the artifact, then from a folder that holds it."""
    program, env = built("rules", build, compiler=compiler), {"RULE": rule}
    found = folder(tmp_path / "found")
    done = run(program, *flags, "-seed=1", "-runs=1000000", "-artifact_prefix=found/my-",
               folder(tmp_path / "corpus", b"a"), env=env, status=status)
    file, = found.iterdir()
    assert said in done.stdout and f"Test unit written to found/{file.name}" in done.stdout
    assert is_named_by_content(file, f"my-{artifact}-") and file.read_bytes().startswith(b"X")
    assert said in run(program, *flags, file, env=env, status=status).stdout
    assert not list(tmp_path.glob(f"{artifact}-*"))
    run(program, *flags, "-runs=0", "-exact_artifact_path=exact", found, env=env, status=status)
    assert (tmp_path / "exact").read_bytes() == file.read_bytes()


def test_the_rss_limit(built, tmp_path):
    """libFuzzer looks only once a second, so there this input may get away."""
    program, env = built("rules", PLAIN), {"RULE": "grows"}
    done = run(program, "-rss_limit_mb=200", "-runs=1000000", env=env, status=71)
    assert "out-of-memory (used: " in done.stdout and " in grows " in done.stdout
    run(program, "-rss_limit_mb=200", *tmp_path.glob("oom-*"), env=env, status=71)
    run(program, *tmp_path.glob("oom-*"), env=env)


@both
def test_fuzzing_adds_to_the_first_folder(built, tmp_path, compiler):
    first, second = folder(tmp_path / "first"), folder(tmp_path / "second", b"aaaaaa")
    done = run(built("rules", PLAIN, compiler=compiler), "-runs=20000", "-seed=3", "-max_len=6",
               "-print_final_stats=1", first, second)
    assert by_content(second) == [b"aaaaaa"] and len(by_content(first)) > 2
    assert all(is_named_by_content(file) and file.stat().st_size <= 6 for file in first.iterdir())
    runs = int(re.search(r"^stat::number_of_executed_units: (\d+)$", done.stdout, re.M)[1])
    assert 20000 <= runs < 22000 and f"Done {runs} runs in" in done.stdout
    assert "INFO: Seed: 3\n" in done.stdout and re.search(r"^#\d+\tINITED cov: \d+", done.stdout,
                                                          re.M)
    assert not list(tmp_path.glob("[!fs]*"))


def test_a_seed_repeats_a_run_and_nothing_is_left_behind(built, tmp_path):
    temporary = folder(tmp_path / "tmp")
    for name in "ab":
        run(built("rules", PLAIN), "-runs=5000", "-seed=5", folder(tmp_path / name),
            env={"TMPDIR": temporary})
    assert by_content(tmp_path / "a") == by_content(tmp_path / "b") != []
    assert not list(temporary.iterdir())


@both
def test_time_limit_dictionary_and_leak_switch(built, tmp_path, compiler):
    (tmp_path / "words").write_text('"crash"\n')
    run(built("hidden", PLAIN, compiler=compiler), "-dict=words", "-runs=5000000", "-seed=1",
        status=77)
    assert "Done " in run(built("rules", PLAIN, compiler=compiler), "-max_total_time=2").stdout
    run(built("rules", ASAN, compiler=compiler), "-detect_leaks=0", "-runs=5000",
        env={"RULE": "leaks", **({} if compiler == CC else {"ASAN_OPTIONS": "detect_leaks=0"})})


@both
def test_mistakes_on_the_command_line(built, tmp_path, compiler):
    program = built("rules", PLAIN, compiler=compiler)
    assert "missing" in run(program, "missing", status=1).stdout
    assert run(program, "-dict=missing", "-runs=10", status=1)
    assert run(program, folder(tmp_path / "corpus", b"a"), tmp_path / "corpus/file0", status=1)
    for arguments in (["-runs=10"], ["corpus/file0"]):
        named = [line for line in run(program, "-no_such_flag=1", *arguments).stdout.splitlines()
                 if "no_such_flag" in line]
        assert len(named) == 1
    for arguments, status in ([], 1), (["-create_missing_dirs=1"], 0):
        run(program, "-runs=10", "-artifact_prefix=a/b/", *arguments, "corpus", status=status)
    assert "max_total_time" in run(program, "-help=1").stdout


@both
def test_merge(built, tmp_path, compiler):
    into = folder(tmp_path / "into", b"p...")
    more = folder(tmp_path / "more", b"p....", b"pa..", b"pa......", b"X", b"path")
    done = run(built("rules", PLAIN, compiler=compiler), "-merge=1", into, more,
               env={"RULE": "crashes"})
    assert by_content(into) == [b"p...", b"pa..", b"path"] and "2 new files" in done.stdout
    assert sum(map(is_named_by_content, into.iterdir())) == 2
    alone = run(built("rules", PLAIN, compiler=compiler), "-merge=1", into, status=None)
    assert "two or more" in alone.stdout and (alone.returncode == 1 or compiler != CC)


@both
def test_minimize_crash(built, tmp_path, compiler):
    program, inputs = built("rules", ASAN, compiler=compiler), folder(tmp_path / "in",
                                                                      b"X" + b"x" * 99, b"ok")
    flags = ["-minimize_crash=1", "-runs=2000", "-exact_artifact_path=small"]
    run(program, *flags, inputs / "file0", env={"RULE": "overflows"})
    assert (tmp_path / "small").read_bytes()[:1] == b"X" and (tmp_path / "small").stat().st_size \
        <= 2
    assert "did not crash" in run(program, *flags, inputs / "file1", status=1).stdout


@both
@pytest.mark.parametrize("rule, status", [("", 0), ("crashes", 1)])
def test_jobs(built, tmp_path, compiler, rule, status):
    done = run(built("rules", PLAIN, compiler=compiler), "-jobs=3", "-workers=2", "-runs=50000",
               folder(tmp_path / "corpus", b"a", b"X"), env={"RULE": rule}, status=status)
    assert sorted(log.name for log in tmp_path.glob("*.log")) == [f"fuzz-{n}.log" for n in range(3)]
    assert f"Job 2 exited with exit code {77 if status else 0}" in done.stdout


@both
def test_fork(built, tmp_path, compiler):
    run(built("rules", PLAIN, compiler=compiler), "-fork=2", folder(tmp_path / "corpus", b"a"),
        env={"RULE": "crashes"}, status=77)
    assert next(tmp_path.glob("crash-*")).read_bytes().startswith(b"X")


def test_fork_can_go_on_after_a_crash(built, tmp_path):
    done = run(built("rules", PLAIN), "-fork=2", "-ignore_crashes=1", "-runs=3000",
               folder(tmp_path / "corpus", b"a", b"X"), env={"RULE": "crashes"})
    assert "Done " in done.stdout and list(tmp_path.glob("crash-*"))


@both
def test_an_interrupt(built, tmp_path, compiler):
    with Running(tmp_path / "log", program=built("rules", PLAIN, compiler=compiler)) as harness:
        harness.wait_for(lambda: "INITED" in harness.printed(), "the start")
        assert harness.stop(signal.SIGINT) == 72 and "run interrupted" in harness.printed()


def test_a_harness_that_cannot_be_fuzzed_does_not_pass(built):
    assert "was not fuzzed" in run(built("rules", PLAIN), "-runs=100", env={"RULE": "rejects"},
                                   status=1).stdout


def test_only_fuzzing_needs_afl_fuzz_and_only_ours_will_do(tmp_path):
    kit = shutil.copytree(ROOT / "build/lib", tmp_path / "kit")
    run(shutil.copy(CC, kit), "-w", PLAIN, SOURCES / "hidden.c", "-o", "harness")
    corpus, peers_only = folder(tmp_path / "corpus", b"a"), {"PATH": "/usr/bin"}
    assert "Done 2 runs" in run("./harness", "-runs=0", corpus, env=peers_only).stdout
    assert "needs the afl-fuzz of afl-sp" in run("./harness", corpus, env=peers_only,
                                                 status=1).stdout
    run("./harness", "-runs=9", corpus, env={"PATH": f"/usr/bin:{ROOT}"})
    shutil.copy(FUZZ, tmp_path)
    run("./harness", "-runs=9", corpus, env=peers_only)


def finds_the_crash(folder, program, executions):
    done = fuzz(folder, program, executions=executions, seeds=[b"a" * 24],
                env={"AFL_BENCH_UNTIL_CRASH": "1", "AFL_SP_FEEDBACK": "none"})
    return bool(saved(done.instance, "crashes"))


@pytest.mark.parametrize("build", [PLAIN, ASAN])
@pytest.mark.parametrize("means", ["EXTRA_COUNTERS", "BY_HAND", "MUTATOR"])
def test_libfuzzers_means_of_feedback(built, tmp_path, means, build):
    assert finds_the_crash(tmp_path, built("hints", build, f"-D{means}"), 2_000_000)


@pytest.mark.parametrize("compiler, flags, link", [
    ("clang", "-fsanitize=fuzzer-no-link", PLAIN),
    ("clang", "-fsanitize=fuzzer-no-link,address", ASAN),
    ("clang", "-fsanitize-coverage=trace-pc-guard,trace-cmp,trace-div,trace-gep", PLAIN),
    ("gcc", "-fsanitize-coverage=trace-pc,trace-cmp", PLAIN),
])
def test_objects_from_another_compiler_give_coverage(tmp_path, compiler, flags, link):
    run(compiler, "-w", "-O1", flags, "-c", SOURCES / "hints.c")
    run(CC, link, "hints.o", "-o", "harness")
    assert finds_the_crash(tmp_path, "./harness", 500_000)


def test_the_cxx_library_is_linked_as_clang_does(tmp_path):
    (tmp_path / "text.cpp").write_text("""#include <string>
        extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
            return std::stoi("0" + std::string(data, size)) < 0;
        }""")
    run(CC, PLAIN, "text.cpp", "-o", "text")
    run("./text", "text.cpp")
