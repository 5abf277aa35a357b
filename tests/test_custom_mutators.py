"""AFL++'s custom mutator libraries, and a harness's own LLVMFuzzerCustomMutator."""
import os

import pytest

from support import FUZZ, TARGETS, build, fuzz, make_seeds, run, saved, stats

SOURCES = TARGETS / "mutate"
ONLY = {"AFL_CUSTOM_MUTATOR_ONLY": "1"}


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    return build(tmp_path_factory.mktemp("sealed"), SOURCES / "sealed.c")


def library(folder, *switches, name="library"):
    path = folder / f"{name}.so"
    run("cc", "-shared", "-fPIC", *(f"-D{switch}" for switch in switches), SOURCES / "library.c",
        "-o", path)
    return path


def campaign(folder, target, libraries, env=None, executions=3000, **keywords):
    log = folder / "calls"
    log.touch()
    env = {"AFL_CUSTOM_MUTATOR_LIBRARY": str(libraries), "CALL_LOG": str(log), **(env or {})}
    done = fuzz(folder, target, executions=executions, env=env, **keywords)
    done.calls = log.read_text(errors="replace").splitlines()
    done.queue, done.crashes = ([path.read_bytes() for path in saved(done.instance, shelf)]
                                for shelf in ("queue", "crashes"))
    return done


def test_a_library_alone_makes_every_mutant(tmp_path, target):
    done = campaign(tmp_path, target, library(tmp_path, "FUZZ"), ONLY, flags=["-G", 500])
    assert done.queue[:3] == [b"a", b"<a", b"<<a"]
    assert all(entry.lstrip(b"<") == b"a" for entry in done.queue)
    assert "opened" in saved(done.instance, "queue")[1].name
    assert done.calls[0].startswith("init 0 ") and done.calls[-1] == "deinit"
    assert done.calls[1:5] == ["count a"] + 3 * ["fuzz 1 500"]
    assert done.calls[5].startswith("count")


def test_a_library_may_decline_partners(tmp_path, target):
    done = campaign(tmp_path, target, library(tmp_path, "FUZZ", "NO_SPLICE"), ONLY)
    assert {call.split()[1] for call in done.calls if call.startswith("fuzz")} == {"0"}


@pytest.mark.parametrize("percent", [0, 50])
def test_an_edit_is_stacked_on_havoc(tmp_path, target, percent):
    done = campaign(tmp_path, target, library(tmp_path, f"HAVOC={percent}"), seeds=[b"<<a"])
    assert bool(done.crashes) == bool(percent)


def test_post_processors_run_in_order_and_their_result_is_saved(tmp_path, target):
    first = library(tmp_path, 'POST="led:"', name="first")
    second = library(tmp_path, 'POST="sea"', name="second")
    done = campaign(tmp_path, target, f"{first};{second}", executions=20000)
    assert done.crashes[0].startswith(b"sealed:<")


@pytest.mark.parametrize("keep", [False, True])
def test_the_queue_keeps_the_original_on_request(tmp_path, target, keep):
    env = {**ONLY, **({"AFL_POST_PROCESS_KEEP_ORIGINAL": "1"} if keep else {})}
    done = campaign(tmp_path, target, library(tmp_path, "FUZZ", 'POST="<"'), env)
    assert done.queue[:2] == ([b"a", b"<a"] if keep else [b"<a", b"<<<a"])
    assert stats(done.instance)["stability"] == "100.00%"


def test_a_post_processor_may_refuse_a_seed(tmp_path, target):
    done = campaign(tmp_path, target, library(tmp_path, 'POST="<"'), seeds=[b"x", b"a"])
    assert b"x" not in done.queue and len(done.queue) > 1


def test_a_library_trims(tmp_path, target):
    done = campaign(tmp_path, target, library(tmp_path, "FUZZ", "TRIM"), ONLY,
                    seeds=[b"<<<<" + 40 * b"a"])
    assert 4 <= len(done.queue[0]) <= 8 and done.queue[0].startswith(b"<<<<")


def test_hooks_may_share_one_buffer(tmp_path, target):
    done = campaign(tmp_path, target, library(tmp_path, "FUZZ", "TRIM", 'POST="<"'),
                    {**ONLY, "AFL_POST_PROCESS_KEEP_ORIGINAL": "1"}, 10, seeds=[b"abcdefghijkl"])
    assert b"abcdefghijk".startswith(done.queue[0])


def test_a_library_hears_of_entries_and_may_rewrite_or_skip_them(tmp_path, target):
    done = campaign(tmp_path, target, library(tmp_path, "FUZZ", 'QUEUE="id:000001"'), ONLY)
    seed, child = saved(done.instance, "queue")
    assert done.queue == [b"a+", b"<a+"]
    assert [call for call in done.calls if call.startswith("new")] == [
        f"new {seed} -", f"new {child} {seed}"]
    assert f"get {child}" in done.calls and "count <a+" not in done.calls


def test_the_time_limit_holds_when_every_entry_is_skipped(tmp_path, target):
    done = campaign(tmp_path, target, library(tmp_path, 'QUEUE="id:"'), flags=["-V", 1],
                    env={"AFL_SP_FEEDBACK": "none"})
    assert done.queue == [b"a+"]


def test_a_library_delivers_each_input(tmp_path):
    mailbox = f'"{tmp_path}/mailbox"'
    target = build(tmp_path, SOURCES / "sealed.c", f"-DMAILBOX={mailbox}")
    done = campaign(tmp_path, target, library(tmp_path, "FUZZ", f"SEND={mailbox}"), ONLY, 300)
    assert done.queue[:3] == [b"a", b"<a", b"<<a"]
    runs = [call for call in done.calls if call in ("send", "ran")]
    assert len(runs) >= 600 and runs == len(runs) // 2 * ["send", "ran"]


def test_a_harness_mutates_for_itself(tmp_path):
    target = build(tmp_path, SOURCES / "sealed.c", "-DOWN_MUTATOR")
    done = campaign(tmp_path, target, "", ONLY, seeds=[b"<<a"])
    assert done.crashes[0].startswith(b"sealed:<")
    assert all(entry.startswith(b"sealed:") for entry in done.queue[1:])


@pytest.mark.parametrize("flags", [[], ["-DIDLE_MUTATOR", "-fsanitize=memory"]])
def test_a_harness_crosses_inputs_over_for_itself(tmp_path, flags):
    target = build(tmp_path, SOURCES / "sealed.c", "-DOWN_CROSSOVER", *flags)
    done = campaign(tmp_path, target, "", {**ONLY, "AFL_BENCH_UNTIL_CRASH": "1"},
                    executions=100_000, seeds=[b"<<a", b"b"])
    assert done.crashes[0].startswith(b"sealed:<")


def test_unusable_settings_are_refused(tmp_path, target):
    for libraries, env, phrase in [
        (tmp_path / "absent.so", {}, "Cannot load the custom mutator"),
        (library(tmp_path, "NO_DEINIT"), {}, "lacks afl_custom_deinit"),
        (library(tmp_path, name="idle"), ONLY, "there is no custom mutator"),
    ]:
        assert phrase in campaign(tmp_path, target, libraries, env, status=1).stdout


@pytest.mark.parametrize("flags, input_file", [([], "(unset)"), (["-f", "in"], "in")])
def test_a_library_is_told_of_the_campaign_and_cannot_wait_on_stdin(tmp_path, target, flags,
                                                                    input_file):
    run("cc", "-shared", "-fPIC", SOURCES / "nosy.c", "-o", tmp_path / "nosy.so")
    never_ends, writer = os.pipe()
    said = run(FUZZ, "-i", make_seeds(tmp_path), "-o", "out", "-E", 10, *flags, "--", target,
               "-two words", "@@", env={"AFL_CUSTOM_MUTATOR_LIBRARY": "./nosy.so"}, cwd=tmp_path,
               stdin=never_ends).stdout.splitlines()
    os.close(never_ends), os.close(writer)
    assert {f"PROGRAM={target}", "PROGRAM_ARGV='-two words' @@", f"PROGRAM_INPUT={input_file}",
            f"OUT={tmp_path}/out/default", "read 0 bytes"} <= set(said)
