"""Confirming, grouping and minimising crashes, and afl-fuzz --ci."""
import functools
import json
import shutil
import signal
import subprocess

import pytest

from ci_support import ci, shell
from front_support import Running
from support import (CC, FUZZ, ROOT, TARGETS, build, environment, fuzz, make_seeds, run, saved,
                     state, wait_until)

SOURCES = TARGETS / "tools"
PEER_CC = "/usr/bin/afl-clang-fast"
SEEDS_COUNT = {"AFL_CRASHING_SEEDS_AS_NEW_CRASH": "1"}


@pytest.fixture(scope="module")
def bugs(tmp_path_factory):
    @functools.cache
    def built(*flags, compiler=CC):
        program = tmp_path_factory.mktemp("bugs") / "bugs"
        run(compiler, "-g", "-O1", "-fsanitize=fuzzer", *flags, SOURCES / "bugs.c", "-o", program)
        return program
    return built


def summary(instance):
    return json.loads((instance / "triage" / "summary.json").read_text())


def triage(folder, target, *crashes, env=None):
    """Has just these inputs triaged; returns the groups."""
    done = fuzz(folder, target, executions=1, seeds=[b"x", *crashes],
                env={**SEEDS_COUNT, **(env or {})})
    return summary(done.instance)["groups"]


@pytest.mark.parametrize("flags, compiler", [((), CC), (("-fsanitize=address",), CC),
                                             ((), PEER_CC)],
                         ids=["plain", "asan", "peer"])
def test_each_bug_is_one_group(bugs, flags, compiler, tmp_path):
    paths_to_one_bug = [b"!n", b"1!n tail", b"2!n tail"]
    groups = triage(tmp_path, bugs(*flags, compiler=compiler), *paths_to_one_bug, b"xx!t", b"!axx",
                    b"x!cx", b"!l", b"3!r")
    by_function = {group["frames"][0]["function"].split("_")[-1]: group for group in groups}
    recursion = by_function.pop("left", None) or by_function.pop("right")
    assert len(groups) == 5 and set(by_function) == {"name", "title", "balance", "nothing"}
    assert recursion["kind"] == "stack-overflow" and recursion["crashes"] == 2
    assert by_function["name"]["crashes"] == 3
    assert "sink == 12345" in by_function["balance"]["message"]

    instance = tmp_path / "out" / "default"
    lines = (SOURCES / "bugs.c").read_text().splitlines()
    assert "memcpy(nowhere, source + 1" in lines[by_function["title"]["frames"][0]["line"] - 1]
    for name, group in by_function.items():
        assert group["status"] == "confirmed" and shell(group["command"]).returncode != 0
        assert len((instance / group["input"]).read_bytes()) == 2
        assert f"_{name} " in (instance / group["report"]).read_text()
    assert {path.name for path in saved(instance, "crashes")} == set(summary(instance)["crashes"])
    assert all(path.name.startswith(("id:", "README")) for path in (instance / "crashes").iterdir())


@pytest.mark.parametrize("sanitizer, crash, kind, said", [
    ("address", b"!h", "heap-buffer-overflow", "allocated by thread"),
    ("undefined", b"!u", "signed-integer-overflow", "2147483647 + 1"),
    ("address,undefined", b"!u", "signed-integer-overflow", "add_too_much"),
    ("memory", b"!n", "SEGV", "MemorySanitizer"),
])
def test_the_sanitizer_report_is_kept(bugs, sanitizer, crash, kind, said, tmp_path):
    group, = triage(tmp_path, bugs(f"-fsanitize={sanitizer}"), crash)
    assert group["kind"] == kind and group["frames"][0]["file"].endswith("bugs.c")
    assert said in (tmp_path / "out/default" / group["report"]).read_text()
    assert shell(group["command"]).returncode != 0


@pytest.mark.parametrize("symboliser", ["addr2line", None])
def test_without_llvm_symbolizer(bugs, symboliser, tmp_path):
    (tmp_path / "bin").mkdir()
    if symboliser:
        (tmp_path / "bin" / symboliser).symlink_to(shutil.which(symboliser))
    groups = triage(tmp_path, bugs(), b"!n", b"1!n", b"!t", env={"PATH": str(tmp_path / "bin")})
    assert sorted(group["crashes"] for group in groups) == [1, 2]
    assert all(("copy_" if symboliser else "bugs+0x") in group["title"] for group in groups)


def test_a_crash_that_does_not_come_again_fails_no_job(bugs, tmp_path):
    (tmp_path / "fuse").touch()
    done = ci(tmp_path, bugs(), seeds=[b"x", b"!o"], executions=1, status=0,
              env={"BUGS_FUSE": str(tmp_path / "fuse")})
    assert list(summary(done.instance)["crashes"].values()) == [{"status": "unconfirmed"}]
    assert done.junit.find("*/skipped") is not None


@pytest.mark.parametrize("compiler, flags", [(CC, ["-DHARNESS", "-fsanitize=fuzzer"]),
                                             (CC, ["-DLOOP"]), (PEER_CC, ["-DSHARED"])])
def test_a_crash_that_needs_earlier_inputs(compiler, flags, tmp_path):
    target = tmp_path / "words"
    run(compiler, "-g", *flags, SOURCES / "words.c", "-o", target)
    seeds = [b"one", b"a prime", b"the third", b"then fire it"]
    group, = summary(ci(tmp_path, target, seeds=seeds, status=2).instance)["groups"]
    assert group["status"] == "sequence"
    replay = shell(group["command"].replace(" -s ", f" -o {tmp_path}/parts -s "))
    assert replay.returncode == 2 and "in act " in replay.stdout
    assert [path.read_bytes() for path in sorted(tmp_path.glob("parts/*"))] == [b"prime", b"fire"]
    ci(tmp_path, target, executions=1, status=2)


def test_a_crash_whose_cause_lies_many_batches_back(tmp_path):
    target = build(tmp_path, SOURCES / "words.c", "-DHARNESS")
    seeds = make_seeds(tmp_path, b"prime", *(b"input %d" % n for n in range(2500)))
    (seeds / "zz").write_text("fire")
    run(FUZZ, "--ci", "-s", 1, "-E", 10**4, "-i", seeds, "-o", tmp_path / "out", target, status=2)
    assert (tmp_path / "out/default/triage/000/sequence").read_text() == \
        "afl-sp sequence 1\n5\nprime\n4\nfire\n"


@pytest.mark.parametrize("arguments, flags", [([], []), (["@@"], ["-e", "txt"]),
                                              (["in put"], ["-f", "in put"])])
def test_the_command_reproduces_under_any_name(arguments, flags, tmp_path, monkeypatch):
    folder = tmp_path / "it's $(false) <&>"
    folder.mkdir()
    monkeypatch.chdir(folder)
    target = build(folder, SOURCES / "words.c", harness=False)
    done = ci(folder, target, *arguments, seeds=[b"a crash"], flags=flags, status=2)
    group, = summary(done.instance)["groups"]
    assert group["command"] in done.stdout
    assert shell(group["command"]).returncode in (2 if "-f" in flags else 134, -signal.SIGABRT)


def test_ci_files_are_valid_whatever_the_target_prints(bugs, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    done = ci(tmp_path, bugs(), seeds=[b"!b"], status=2, flags=["-T", "<a&\x01\">"])
    failure = done.junit.find("*/failure")
    assert "]]></failure>&" in failure.get("message") and "in babble" in failure.text
    place = done.sarif["results"][0]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "tests/targets/tools/bugs.c"
    assert "in babble" in done.stdout and "\x1b" not in done.stdout
    assert not any(line.lstrip().startswith("::") for line in done.stdout.splitlines())


def test_a_crash_fails_every_job_until_it_is_fixed(bugs, tmp_path):
    (tmp_path / "tokens").write_text('"!a"\n')
    found = ci(tmp_path, bugs(), status=2, executions=10**6, flags=["-x", tmp_path / "tokens"])
    assert len(saved(found.instance, "crashes")) == 1
    ci(tmp_path, bugs("-O0"), status=2, executions=1)
    fixed = ci(tmp_path, bugs("-DFIXED"), status=0)
    assert "Fixed since" in fixed.stdout and len(fixed.junit) == 2
    assert [group["status"] for group in summary(fixed.instance)["groups"]] == ["fixed"]
    ci(tmp_path, bugs(), status=2, executions=1)


def test_a_job_that_cannot_run_says_so_in_its_files(bugs, tmp_path):
    ci(tmp_path, bugs("-DFIXED"), status=0)
    broken = ci(tmp_path, tmp_path / "missing", status=1)
    assert broken.junit.get("errors") == "1"
    assert not broken.sarif["invocations"][0]["executionSuccessful"]


def test_several_instances_share_one_verdict(bugs, tmp_path):
    done = ci(tmp_path, bugs(), seeds=[b"x", b"!a"], flags=["-j", 2], status=2)
    assert "check_balance" in done.stdout and done.stdout.count("To reproduce it") == 1


def test_a_damaged_summary_is_made_anew(bugs, tmp_path):
    done = ci(tmp_path, bugs(), seeds=[b"x", b"!a"], status=2)
    (done.instance / "triage" / "summary.json").write_text('{"format": 1, "groups": [7]')
    assert "damaged" in ci(tmp_path, bugs(), status=2, executions=1).stdout
    assert len(summary(done.instance)["groups"]) == 1 and any(done.instance.glob("triage.*/000"))


def test_a_second_job_starts_from_the_first_ones_frontier(tmp_path):
    """Only the inferred state leads to the goal, and the queue alone does not hold it."""
    budget = 20_000
    source, flags = tmp_path / "walker.c", ["-G", "48"]
    shutil.copy(SOURCES / "walker.c", source)
    first = ci(tmp_path, build(tmp_path, source), executions=300_000, flags=flags, status=0)
    assert any("position" in x["variables"] for x in state(first.instance)["feedbacks"])
    edit = "#define GOAL 24\nint added(int x) { return x ? 3 : x; }\n"
    source.write_text(edit + source.read_text())
    target = build(tmp_path, source)
    run(target, *saved(first.instance, "queue"))
    (tmp_path / "cold").mkdir()
    ci(tmp_path / "cold", target, executions=budget, flags=flags, status=0)
    ci(tmp_path, target, executions=budget, flags=flags, status=2)


def test_a_stuck_symboliser_does_not_hold_up_the_end(bugs, tmp_path):
    stuck = tmp_path / "llvm-symbolizer"
    stuck.write_text(f"#!/bin/sh\n: > {tmp_path}/asked\nexec {shutil.which('sleep')} 10000\n")
    stuck.chmod(0o755)
    command = [FUZZ, "-i", make_seeds(tmp_path, b"x", b"!a"), "-o", tmp_path / "out"]
    env = {**SEEDS_COUNT, "ASAN_SYMBOLIZER_PATH": str(stuck)}
    timed = run(*command, "-V", "3", bugs(), env=env)
    # On a loaded machine the time may be up before the crash is met.
    assert ("still to be examined" in timed.stdout) == ("[+] Crash" in timed.stdout)

    (tmp_path / "asked").unlink(missing_ok=True)
    fuzzer = subprocess.Popen([*command, bugs()], env=environment(env), stdout=subprocess.PIPE)
    wait_until((tmp_path / "asked").exists, "the symboliser")
    fuzzer.terminate()
    assert b"still to be examined" in fuzzer.communicate()[0] and fuzzer.returncode == 0

    run(FUZZ, "-i", "-", "-o", tmp_path / "out", "-s", "1", "-E", "1", bugs())
    assert "check_balance" in summary(tmp_path / "out/default")["groups"][0]["title"]


def test_a_job_that_is_stopped_while_it_names_a_stack_files_no_nameless_group(bugs, tmp_path):
    """Under -j the instance that finishes first stops the others in this way."""
    stuck = tmp_path / "llvm-symbolizer"
    stuck.write_text(f"#!/bin/sh\n: > {tmp_path}/asked\nexec {shutil.which('sleep')} 10000\n")
    stuck.chmod(0o755)
    seeds = [b"x", b"!a"]
    with Running(tmp_path / "log", "--ci", "-i", make_seeds(tmp_path, *seeds), "-o",
                 tmp_path / "out", bugs(), env={"ASAN_SYMBOLIZER_PATH": str(stuck)}) as job:
        job.wait_for((tmp_path / "asked").exists, "the symboliser")
        assert job.stop(signal.SIGTERM) == 1
    assert not summary(tmp_path / "out/default")["groups"]
    group, = summary(ci(tmp_path, bugs(), seeds=seeds, status=2).instance)["groups"]
    assert "check_balance" in group["title"]


def test_triage_waits_while_the_target_has_the_file_of_dash_f(tmp_path):
    """The fifth run crashes, and those after it are slow. A real symboliser would take so long
    that minimising came before them."""
    script = """
        if [ "${ASAN_OPTIONS#*print_summary}" != "$ASAN_OPTIONS" ]; then
            [ -e busy ] && touch clash
            kill -SEGV $$
        fi
        echo >>runs
        case $(wc -l <runs) in
        [1-4]) ;;
        5) kill -SEGV $$ ;;
        *) touch busy; sleep 0.6; rm busy ;;
        esac"""
    run(FUZZ, "-n", "-f", "input", "-i", make_seeds(tmp_path), "-o", "out", "-E", 7, "-t", 60000,
        "sh", "-c", script, cwd=tmp_path, env={"ASAN_SYMBOLIZER_PATH": "/bin/false"})
    assert (tmp_path / "out/triage/000").exists() and not (tmp_path / "clash").exists()
