"""A green job means that the code was fuzzed and that nothing was found."""
import re
import shutil
import signal
import zipfile

import pytest

from ci_support import ASAN, PLAIN, SOURCES, ci, groups, read_reports, shell
from front_support import Running, contents
from support import CC, FUZZ, build, fuzz, make_seeds, run, saved

BAD_SEED = [b"a", b"X and more"]


def rule(name, **more):
    return {"RULE": name, **more}


def cause(done):
    return done.junit.find("*/error").get("message")


# Jobs that did not fuzz.

@pytest.mark.parametrize("env, flags, said", [
    (rule("exits", ALWAYS="1"), [], "No usable seed"),
    (rule("hangs", ALWAYS="1"), ["-t", 50], "No usable seed"),
    (rule("rejects"), [], "No input showed any coverage"),
    (rule("never_starts"), ["-V", 1], "still starting"),
    (rule("hangs", ALWAYS="1"), ["-V", 1, "-t", 60000], "The job ended"),
    ({}, ["--no-such-flag"], "Unknown flag"),
])
def test_a_harness_that_was_not_fuzzed_fails(built, tmp_path, env, flags, said):
    program = built("rules", PLAIN)
    ci(tmp_path, program, status=0)
    done = ci(tmp_path, program, status=1, env={**env, "AFL_HANG_TMOUT": "50"}, flags=flags,
              executions=100)
    assert said in cause(done) and said in done.stdout


@pytest.mark.parametrize("arguments, env, said", [
    (["/dev/null"], {}, "never reads its input"),
    (["/dev/null", "@@"], {}, "never reads its input"),
    ([], {"BROKEN": "1"}, "settings.ini is missing"),
])
def test_a_program_that_ignores_its_input_fails(built, tmp_path, arguments, env, said):
    assert said in ci(tmp_path, built("reader"), *arguments, status=1, env=env,
                      executions=200).stdout


@pytest.mark.parametrize("arguments", [[], ["@@"]])
def test_a_program_of_one_path_that_reads_its_input_passes(tmp_path, arguments):
    (tmp_path / "flat.c").write_text("""#include <stdio.h>
        int main(int argc, char **argv) {
            return getc(argc > 1 ? fopen(argv[1], "r") : stdin) < -1;
        }""")
    run(CC, tmp_path / "flat.c", "-o", tmp_path / "flat")
    ci(tmp_path, tmp_path / "flat", *arguments, status=0, executions=100)


@pytest.mark.parametrize("flags", [[], ["--ci"]])
def test_a_refusal_quotes_the_target(built, tmp_path, flags):
    env = rule("exits" if flags else "crashes", ALWAYS="1")
    done = fuzz(tmp_path, built("rules", PLAIN), executions=10, flags=flags, env=env, status=1)
    assert ("| settings.ini is missing" if flags else "{braces}") in done.stdout


@pytest.mark.parametrize("limit, jobs, status",
                         [(["-V", 9999], 1, 1), (["-V", 9999], 2, 1), ([], 1, 0)])
def test_a_signal_before_the_limit_fails(built, tmp_path, limit, jobs, status):
    out = tmp_path / "out"
    with Running(tmp_path / "log", "--ci", *limit, "-j", jobs, "-o", out,
                 built("rules", PLAIN)) as job:
        job.wait_for(lambda: "[*]" in job.printed(), "some fuzzing")
        job.stop(signal.SIGTERM)
    assert read_reports(job, out / "default").returncode == status


def test_time_that_ends_among_the_seeds_fails_and_the_next_job_goes_on(built, tmp_path):
    program, seeds = built("rules", PLAIN), [b"X%d" % n for n in range(60)]
    first = ci(tmp_path, program, status=1, seeds=seeds, executions=None, flags=["-V", 1],
               env=rule("dawdles"))
    assert "The job ended" in cause(first) and len(saved(first.instance, "queue")) < 60
    assert set(seeds) <= set(contents(ci(tmp_path, program, status=0, seeds=seeds).instance))


def test_a_resume_reads_the_seeds_that_were_not_reached(built, tmp_path):
    program, seeds = built("rules", PLAIN), [b"X%d" % n for n in range(60)]
    first = fuzz(tmp_path, program, executions=1, seeds=seeds, flags=["-V", 1], env=rule("dawdles"))
    assert len(saved(first.instance, "queue")) < 60
    run(FUZZ, "-i", "-", "-o", tmp_path / "out", "-E", 1, program)
    assert set(seeds) <= set(contents(first.instance))


def test_a_large_cache_comes_after_new_seeds_and_leaves_time_to_fuzz(built, tmp_path):
    """The cached queue takes 40 s, and the job has 6."""
    program = built("rules", PLAIN)
    fuzz(tmp_path, program, executions=1, seeds=[b"X%d" % n for n in range(1000)])
    shutil.rmtree(tmp_path / "seeds")
    job = {"executions": None, "flags": ["-V", 6, "--fail-on", "leak"], "env": rule("dawdles")}
    assert "were not run" in ci(tmp_path, program, status=0, **job).stdout
    job["flags"] = ["-V", 6]
    done = ci(tmp_path, program, status=2, seeds=[b"XBUG! new"], **job)
    assert int(done.junit.findtext("*/system-out").split()[0]) < 10


def test_a_seed_folder_may_have_a_part_named_queue(built, tmp_path):
    (make_seeds(tmp_path, b"outer") / "queue").mkdir()
    (tmp_path / "seeds/queue/inner").write_text("inner")
    done = fuzz(tmp_path, built("rules", PLAIN), executions=1, seeds=[b"outer"])
    assert {b"outer", b"inner"} <= set(contents(done.instance))


# Findings.

@pytest.mark.parametrize("name, build, arguments, kind, function", [
    ("leaks", ASAN, [], "memory-leak", "leaks"),
    ("leaks", "-fsanitize=fuzzer,leak", [], "memory-leak", "leaks"),
    ("exits", PLAIN, [], "fuzz-target-exited", "exits"),
    ("writes", PLAIN, [], "overwrites-const-input", "writes"),
    ("writes", ASAN, [], "overwrites-const-input", "writes"),
    ("asks_too_much", ASAN, [], "out-of-memory", "asks_too_much"),
    ("grows", PLAIN, ["-rss_limit_mb=200"], "out-of-memory", "grows"),
    ("dooms", PLAIN, [], "ABRT", "say_goodbye"),
    ("child_overflows", ASAN, [], "heap-buffer-overflow", "child_overflows"),
    ("thread_recurses", PLAIN, [], "stack-overflow", "recurse"),
    ("races", "-fsanitize=fuzzer,thread", [], "data-race", "add_one"),
    ("vanishes", PLAIN, [], "fuzz-target-exited", None),
])
def test_what_libfuzzer_reports_is_a_finding(built, tmp_path, name, build, arguments, kind,
                                             function):
    done = ci(tmp_path, built("rules", build), *arguments, status=2, seeds=BAD_SEED, env=rule(name))
    group, = groups(done.instance)
    assert group["kind"] == kind == done.sarif["results"][0]["ruleId"]
    assert [frame["function"] for frame in group["frames"][:1]] == [function][:bool(function)]
    assert (done.instance / group["input"]).read_bytes() == b"X"
    assert shell(group["command"], env=rule(name)).returncode != 0
    assert shell(group["command"]).returncode == 0


def test_a_leak_that_a_mutant_causes_is_traced_to_it(built, tmp_path):
    done = ci(tmp_path, built("rules", ASAN), status=2, seeds=None, executions=20_000,
              env=rule("leaks"))
    assert (done.instance / groups(done.instance)[0]["input"]).read_bytes() == b"X"


def test_a_repeatable_job_spaces_out_its_exits_too(built, tmp_path):
    """Its clock counts work, and so does not see how long LeakSanitizer takes."""
    done = ci(tmp_path, built("rules", ASAN), status=0, executions=60_000, flags=["-G", 8],
              env={"SAYS_GOODBYE": "1", "AFL_DEBUG_CHILD": "1"})
    assert done.stdout.count("goodbye") == 2  # One as fuzzing begins, and one at the end.


def test_the_empty_input_is_tried(built, tmp_path):
    done = ci(tmp_path, built("rules", PLAIN), status=2, env=rule("fears_empty"))
    group, = groups(done.instance)
    assert group["input_size"] == 0 and shell(group["command"], env=rule("fears_empty")).returncode
    ci(tmp_path, built("rules", PLAIN), status=2, env=rule("fears_empty"))


@pytest.mark.parametrize("name, flags, status", [("fears_warm_up", [], 2),
                                                 ("fears_empty", ["-g", 2], 0)])
def test_the_warm_up_counts_and_a_least_length_is_kept(built, tmp_path, name, flags, status):
    ci(tmp_path, built("rules", PLAIN), status=status, executions=1, flags=flags, env=rule(name))


def test_a_harness_that_cannot_be_checked_is_named(built, tmp_path):
    program = built("rules", PLAIN, compiler="/usr/bin/afl-clang-fast")
    assert "may have been missed" in ci(tmp_path, program, status=0, executions=100).stdout


@pytest.mark.parametrize("flags, arguments, env", [
    ([], [], {"ASAN_OPTIONS": "detect_leaks=0"}),
    ([], [], {"LSAN_OPTIONS": "detect_leaks=0"}),
    ([], ["-detect_leaks=0"], {}),
    (['-DOWN_OPTIONS="detect_leaks=0"'], [], {}),
    (['-DSUPPRESSION="leak:leaks_below"', "-fno-omit-frame-pointer"], [], {}),
])
def test_leak_checks_can_be_declined(built, tmp_path, flags, arguments, env):
    done = ci(tmp_path, built("rules", ASAN, *flags), *arguments, status=0, seeds=BAD_SEED,
              executions=300, env=rule("leaks_below", **env))
    assert not saved(done.instance, "crashes")


def test_a_plain_program_is_checked_for_leaks_on_request(built, tmp_path):
    program = built("reader", "-fsanitize=address")
    ci(tmp_path, program, status=0, seeds=[b"a", b"L"], executions=1, flags=["--fail-on", "leak"])
    ci(tmp_path, program, status=2, seeds=[b"a", b"L"], executions=1, flags=["--fail-on", "leak"],
       env={"ASAN_OPTIONS": "detect_leaks=1"})


def test_a_job_that_cannot_look_for_leaks_says_so(built, tmp_path):
    done = run("strace", "-f", "-e", "trace=none", "-o", "/dev/null", FUZZ, "--ci", "-E", 100, "-o",
               tmp_path / "out", built("rules", ASAN))
    assert "Leaks were not looked for" in done.stdout
    read_reports(done, tmp_path / "out/default")
    assert "ptrace" in done.junit.find("*/skipped").get("message")


@pytest.mark.parametrize("name, build, variable, value", [
    ("overflows_an_int", "-fsanitize=fuzzer,undefined", "UBSAN_OPTIONS", "halt_on_error=0"),
    ("uses_after_return", ASAN, "ASAN_OPTIONS", "detect_stack_use_after_return=1"),
])
def test_the_users_sanitizer_options_hide_nothing_and_are_in_the_command(built, tmp_path, name,
                                                                         build,
                                                                         variable, value):
    done = ci(tmp_path, built("rules", build), status=2, seeds=BAD_SEED,
              env=rule(name, **{variable: value}))
    command = groups(done.instance)[0]["command"]
    assert value in command and shell(command, env=rule(name)).returncode != 0


def test_hangs_pass_with_a_stack_unless_they_are_chosen(built, tmp_path):
    program, env = built("rules", PLAIN), rule("hangs", AFL_HANG_TMOUT="200")
    job = {"seeds": BAD_SEED, "executions": 20, "env": env, "flags": ["-t", 200]}
    done = ci(tmp_path, program, status=0, **job)
    assert groups(done.instance)[0]["title"].startswith("timeout in hangs ")
    assert "in hangs " in done.junit.findtext("*[skipped]/system-out")
    assert done.sarif["results"][0]["level"] == "warning"
    job["flags"] += ["--fail-on=crash,hang"]
    done = ci(tmp_path, program, status=2, **job)
    assert shell(groups(done.instance)[0]["command"], env=env).returncode == 70


@pytest.mark.parametrize("kinds, status",
                         [("leak,oom", 0), ("none", 0), ("exit", 2), ("all", 2), ("bogus", 1)])
def test_fail_on_chooses_the_kinds(built, tmp_path, kinds, status):
    done = ci(tmp_path, built("rules", PLAIN), status=status, seeds=BAD_SEED, env=rule("exits"),
              flags=["--fail-on", kinds], executions=200)
    assert len(done.sarif["results"]) == (status != 1)


def test_a_crash_that_comes_one_time_in_twenty_is_confirmed_and_stays(built, tmp_path):
    """Each step could miss by chance once in about 28,000 runs of this test."""
    program, env = built("rules", PLAIN), rule("flakes")
    done = ci(tmp_path, program, status=2, seeds=BAD_SEED, executions=100_000, env=env)
    assert groups(done.instance)[0]["frames"][0]["function"] == "flakes"
    assert "Fixed" not in ci(tmp_path, program, status=2, executions=1, env=env).stdout
    assert "Fixed since" in ci(tmp_path, program, status=0, executions=1).stdout


def test_a_crash_that_only_the_campaign_meets_fails_by_its_repeats(built, tmp_path):
    program = built("rules", PLAIN)
    done = ci(tmp_path, program, status=2, seeds=BAD_SEED, executions=100_000,
              env=rule("needs_the_campaign"))
    assert [group["status"] for group in groups(done.instance)] == ["repeated"]
    assert "Fixed" not in ci(tmp_path, program, status=0).stdout


def test_code_behind_a_slow_step_is_fuzzed(built, tmp_path):
    """Without -s, so that the timeout is fitted to the quick seed."""
    done = ci(tmp_path, built("rules", PLAIN), status=2, seeds=[b"aaaaaaa"], executions=None,
              flags=["-E", 3_000_000], env=rule("dawdles"))
    assert (done.instance / groups(done.instance)[0]["input"]).read_bytes() == b"XBUG!"


def test_two_bugs_inside_one_interceptor_are_two_groups(built, tmp_path):
    done = fuzz(tmp_path, built("reader", "-fsanitize=address"), executions=1,
                seeds=[b"x", b"A", b"B"],
                env={"AFL_CRASHING_SEEDS_AS_NEW_CRASH": "1"})
    assert [group["frames"][0]["function"] for group in groups(done.instance)] == ["main", "main"]


@pytest.mark.parametrize("script", [False, True])
def test_triage_shows_the_target_nothing_new_and_reaches_through_a_script(built, tmp_path, script):
    launcher = ["sh", "-c", '"$0" "$1"'] if script else []
    done = ci(tmp_path, *launcher, built("reader"), "@@", status=2,
              seeds=[b"x", b"A" if script else b"W"],
              env={"AFL_SKIP_BIN_CHECK": "1"} if script else {})
    assert groups(done.instance)[0]["frames"][0]["function"] == "main"


# "Fixed".

@pytest.fixture
def red(built, tmp_path):
    """A cache with one open group, and no seed that would find it again."""
    def make(build=PLAIN):
        done = ci(tmp_path, built("hidden", build), status=2, seeds=[b"a", b"crash"])
        shutil.rmtree(tmp_path / "seeds")
        return done.instance
    return make


def lose_colons(instance):
    for path in list(instance.rglob("*:*")):
        path.unlink()


@pytest.mark.parametrize("damage",
                         ["input", "empty input", "colons", "summary", "colons and summary",
                          "renamed", "both inputs"])
def test_a_damaged_cache_does_not_fix_a_crash(built, tmp_path, red, damage):
    instance = red()
    if damage in ("input", "both inputs"):
        (instance / "triage/000/input").unlink()
    if damage == "empty input":
        (instance / "triage/000/input").write_bytes(b"")
    if "colons" in damage or damage == "both inputs":
        lose_colons(instance)
    if "summary" in damage:
        (instance / "triage/summary.json").write_text("{")
    if damage == "renamed":
        shutil.rmtree(instance / "triage")
        for path in list(instance.rglob("*:*")):
            path.rename(path.with_name(path.name.replace(":", "_")))
    assert "Fixed" not in ci(tmp_path, built("hidden", PLAIN), status=2).stdout


def test_a_crash_that_became_a_hang_is_not_fixed(built, tmp_path, red):
    red()
    done = ci(tmp_path, built("hidden", PLAIN), status=2, env={"HANGS": "1", "AFL_HANG_TMOUT": "1"})
    assert "its input now hangs" in done.stdout and "Fixed" not in done.stdout


@pytest.mark.parametrize("change, said",
                         [("name", "another command"), ("source", "another harness"),
                          ("sanitizer", "lacks the sanitizer")])
def test_another_harness_does_not_fix_a_crash(built, tmp_path, red, change, said):
    red(ASAN)
    other = built("hidden", PLAIN, "-DHARMLESS") if change == "sanitizer" else built("rules", ASAN)
    if change == "name":
        other = shutil.copy(built("hidden", ASAN), tmp_path / "twin")
    if change == "source":
        other = shutil.copy(other, tmp_path / "hidden")
    done = ci(tmp_path, other, status=0, executions=1, env={"MENDED": "1"})
    assert said in done.stdout and "Fixed" not in done.stdout
    ci(tmp_path, built("hidden", ASAN), status=2, executions=1)
    assert "Fixed since" in ci(tmp_path, built("hidden", ASAN), status=0, executions=1,
                               env={"MENDED": "1"}).stdout


# Reports.

def test_instances_share_one_report(built, tmp_path):
    done = ci(tmp_path, built("reader", "-DSECOND_ONLY"), "@@", status=2, seeds=[b"x", b"S"],
              executions=None, flags=["-j", 2])
    group, = groups(done.instance)
    assert (done.instance / group["input"]).read_bytes() == b"S" and not saved(done.instance,
                                                                               "crashes")
    assert list((tmp_path / "out").glob("*/triage/junit.xml")) \
        == [done.instance / "triage/junit.xml"]


def test_a_run_without_ci_leaves_no_stale_report(built, tmp_path):
    instance = ci(tmp_path, built("rules", PLAIN), status=0).instance
    run(FUZZ, "-i", "-", "-o", tmp_path / "out", "-E", 1, built("rules", PLAIN))
    assert not list((instance / "triage").glob("*.[xs][ma]*"))


def test_reports_suit_the_services_that_read_them(built, tmp_path, monkeypatch):
    monkeypatch.chdir(SOURCES)
    program = shutil.copy(built("rules", PLAIN), tmp_path / "##[x]{0}")
    done = ci(tmp_path, program, status=2, seeds=BAD_SEED, env=rule("crashes"))
    assert "said" in done.stdout and not re.search(r"##\w*\[|^\s*::", done.stdout, re.M)
    result, = done.sarif["results"]
    assert "{{0}}" in result["message"]["text"]
    assert re.fullmatch(r"[0-9a-f]{16}:1", result["partialFingerprints"]["primaryLocationLineHash"])
    place = result["locations"][0]["physicalLocation"]
    region, line = place["region"], "    abort();"
    source = SOURCES / place["artifactLocation"]["uri"]
    assert source.read_text().splitlines()[region["endLine"] - 1] == line
    assert (region["startColumn"], region["endColumn"]) == (5, len(line) + 1)
    flow = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["message"]["text"] for step in flow] == ["LLVMFuzzerTestOneInput",
                                                                      "crashes"]
    definition, = done.sarif["tool"]["driver"]["rules"]
    assert definition["fullDescription"]["text"] and definition["help"]["text"]


def test_groups_of_one_title_are_cases_of_two_names(built, tmp_path):
    instance = ci(tmp_path, built("rules", PLAIN), status=2, seeds=BAD_SEED,
                  env=rule("crashes")).instance
    text = (instance / "triage/summary.json").read_text()
    group = re.search(r'"groups": \[(.*?\n  \})\n \]', text, re.S)[1]
    (instance / "triage/summary.json").write_text(
        text.replace(group, group + "," + group.replace('"id": 0', '"id": 1')))
    done = ci(tmp_path, built("rules", PLAIN), status=2, env=rule("crashes"))
    assert len({case.get("name") for case in done.junit}) == len(done.junit) == 3
    assert len({str(result["partialFingerprints"]) for result in done.sarif["results"]}) == 2


# What OSS-Fuzz keeps beside a harness, and folders of harnesses.

@pytest.mark.parametrize("companion", ["dict", "options", "zip"])
def test_companion_files_are_read(built, tmp_path, companion):
    program = shutil.copy(built("hidden", PLAIN), tmp_path)
    if companion == "zip":
        with zipfile.ZipFile(f"{program}_seed_corpus.zip", "w") as archive:
            archive.writestr("inner/seed", "crash")
    else:
        (tmp_path / ("hidden.dict" if companion == "dict" else "my words")).write_text('"crash"\n')
    if companion == "options":
        text = "[libfuzzer]\r\n# Words.\r\ndict = my words\r\nMax_Len=5\r\nonly_ascii = 1\r\n"
        (tmp_path / "hidden.options").write_bytes(text.encode("utf-8-sig"))
    done = ci(tmp_path, program, status=2, seeds=None, executions=500_000)
    assert ("no effect: only_ascii" in done.stdout) == (companion == "options")


@pytest.mark.parametrize("text, name, status", [
    ("[libfuzzer]\ndetect_leaks = 0\n", "leaks", 0),
    ("[asan]\ndetect_leaks = 0\n", "leaks", 0),
    ("[libfuzzer]\nrss_limit_mb = 0\n", "asks_too_much", 0),
    ("[libfuzzer]\nmax_len = lots\n", "", 1),
    ("max_len = 3\n", "", 1),
])
def test_the_options_file_sets_limits(built, tmp_path, text, name, status):
    program = shutil.copy(built("rules", ASAN), tmp_path)
    (tmp_path / "rules.options").write_text(text)
    done = ci(tmp_path, program, status=status, seeds=BAD_SEED, executions=1, env=rule(name))
    assert status == 0 or "rules.options': in line" in done.stdout


def test_a_folder_of_harnesses_has_one_budget_verdict_and_report(built, tmp_path):
    folder = tmp_path / "bin"
    folder.mkdir()
    assert "no harness" in ci(tmp_path, folder, status=1, seeds=None).stdout
    for program in (built("rules", PLAIN), built("hidden", PLAIN), built("reader"), FUZZ):
        shutil.copy(program, folder)
    done = ci(tmp_path, folder, status=0, seeds=None, executions=40_000)
    assert [suite.get("name") for suite in done.suites] == ["hidden", "rules"]
    runs = [int(suite.findtext("*/system-out").split()[0]) for suite in done.suites]
    assert min(runs) > 15_000 and sum(runs) < 45_000 and "reader' is no harness" in done.stdout

    (tmp_path / "corpora/hidden").mkdir(parents=True)
    (tmp_path / "corpora/hidden/old").write_text("crash")
    done = ci(tmp_path, folder, status=2, seeds=None, flags=["-i", tmp_path / "corpora"])
    assert [suite.get("failures") for suite in done.suites] == ["1", "0"]
    assert (done.instance / "triage/hidden/000/input").read_text() == "crash"
    assert b"crash" not in contents(tmp_path / "out/rules/default")

    shutil.copy(built("hidden", PLAIN, compiler="clang"), folder / "foreign")
    done = ci(tmp_path, folder, status=1, seeds=None, env={"MENDED": "1"})
    assert [suite.get("errors") for suite in done.suites] == ["1", "0", "0"]
    assert not (done.instance / "triage/hidden").exists()


def test_a_bug_that_a_job_meets_by_another_input_is_not_called_fixed(tmp_path):
    source = tmp_path / "moved.c"
    source.write_text("""__attribute__((noinline)) void boom(void) { __builtin_trap(); }
        int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
            if (size && data[0] == LETTER)
                boom();
            return 0;
        }\n""")
    for letter in "AB":
        done = ci(tmp_path, build(tmp_path, source, f"-DLETTER='{letter}'"), status=0,
                  seeds=[b"a"], executions=20_000, flags=["--fail-on", "none"])
    assert [x["status"] for x in groups(done.instance)] == ["confirmed"]
