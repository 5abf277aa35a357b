"""State inference from end to end: it finds the variables, steers by them, and says so."""
import re
import signal

import pytest

from front_support import Running, contents
from inference_support import OFF, STATE, UNTIL_CRASH, inferred, resume, solve
from support import CC, ROOT, TESTCASES, build, fuzz, make_seeds, run, saved, state, stats

CHALLENGES = TESTCASES / "challenges"
PUZZLES = TESTCASES / "puzzles"
SEARCH = TESTCASES / "search"
# Splicing goes with histories.
WITHOUT_SPLICING = {"AFL_SP_FEEDBACK": "max,rvmf,rvcf,set,state"}


@pytest.fixture(scope="session")
def maze(tmp_path_factory):
    return build(tmp_path_factory.mktemp("maze"), CHALLENGES / "maze.c")


def labels(instance):
    return {each["name"]: each["label"] for each in state(instance)["variables"]}


def cells(instance):
    return {each["id"]: each["cells"] for each in state(instance)["feedbacks"] if each["cells"]}


@pytest.mark.parametrize("name", ["maze", "nesting", "runner", "sequence", "session"])
@pytest.mark.parametrize("flags, env", [([], {}), (["-DHINTED"], OFF)], ids=["unaided", "hinted"])
def test_challenges_fall(tmp_path, name, flags, env):
    done = solve(tmp_path, build(tmp_path, CHALLENGES / f"{name}.c", *flags), 8_000_000, env)
    assert bool(inferred(done.instance)) == (env != OFF)


@pytest.mark.parametrize("source", [
    *(PUZZLES / name for name in ("keys.c", "length.c", "haystack.c", "robot.cpp", "packed.c",
                                  "handshake.cpp", "rings.c", "bitfields.c", "countdown.c",
                                  "channels.c", "glider.cpp", "recursion.cpp", "journal.c")),
    *(STATE / name for name in ("passwords.c", "backwards.c", "framed.c", "fixed.c",
                                "heap_stack.c", "lines.c")),
], ids=lambda source: source.stem)
def test_state_of_other_kinds_falls(tmp_path, source):
    solve(tmp_path, build(tmp_path, source), 5_000_000)


@pytest.mark.parametrize("name", ["handles.c", "deep_tree.c"])
def test_state_that_no_named_variable_holds_falls(tmp_path, name):
    solve(tmp_path, build(tmp_path, SEARCH / name), 5_000_000)


def test_a_list_in_a_parsed_text_grows_ahead_of_its_closing_brackets(tmp_path):
    seeds = [each.read_bytes() for each in sorted((SEARCH / "json_maze_seeds").iterdir())]
    solve(tmp_path, build(tmp_path, SEARCH / "json_maze.cpp"), 10_000_000, seeds=seeds)


@pytest.mark.parametrize("flags", ["-O0", "-O3 -flto", "-fsanitize=address,undefined"])
def test_any_build_will_do(tmp_path, flags):
    solve(tmp_path, build(tmp_path, CHALLENGES / "session.c", *flags.split()), 2_000_000)


def test_state_in_a_shared_library(tmp_path):
    library = build(tmp_path, PUZZLES / "library_lib.c", "-shared", "-fPIC", harness=False)
    done = solve(tmp_path, build(tmp_path, PUZZLES / "library.c", library), 2_000_000)
    assert any(each["file"].endswith("library_lib.c") for each in state(done.instance)["variables"])


@pytest.mark.parametrize("success, status", [(0, "status"), (250, "status == 250")])
def test_whole_messages_are_learnt_and_rearranged(tmp_path, success, status):
    def message(command):
        sealed = [command]
        while len(sealed) < 12:
            sealed.append((sealed[-1] * 167 + 13) % 251)
        return bytes(sealed)
    done = solve(tmp_path, build(tmp_path, STATE / "sealed.c", f"-DSUCCESS={success}"), 2_000_000,
                 seeds=[message(command) for command in (1, 2, 3)],
                 env={"AFL_SP_INCLUDE": "command,status"})
    assert "op:messages" in saved(done.instance, "crashes")[0].name
    assert re.search(rf"reached through perm\d+\(command, {status}\)", done.stdout)


@pytest.mark.parametrize("env, falls", [({}, True), (OFF, False),
                                        ({"AFL_SP_EXCLUDE": "option"}, False)])
def test_an_input_that_sets_a_state_is_grafted_onto_one_that_tests_it(tmp_path, env, falls):
    def sealed(first, size=40):
        record = [first]
        while len(record) < size:
            record.append((record[-1] * 167 + len(record)) % 251)
        return bytes(record)
    done = fuzz(tmp_path, build(tmp_path, STATE / "two_halves.c"), executions=500_000,
                seeds=[sealed(8, 600) + sealed(1) + sealed(3), sealed(9, 600) + sealed(2)],
                env={**UNTIL_CRASH, **WITHOUT_SPLICING, **env})
    assert ["op:graft" in x.name for x in saved(done.instance, "crashes")] == [True] * falls
    assert ("reached through decoder.option" in done.stdout) == falls


def test_a_feedback_is_not_charged_for_confirming_a_hang(tmp_path):
    done = fuzz(tmp_path, build(tmp_path, STATE / "sleepy.c"), executions=150_000,
                env={"FIRST_TO_ARRIVE": tmp_path / "first", "AFL_HANG_TMOUT": "3000"})
    hang, = saved(done.instance, "hangs")
    assert "op:frontier" in hang.name
    # These seconds are counted in executions, except that a wait counts in full.
    assert sum(each["seconds"] for each in inferred(done.instance)) < 3


def test_edges_alone_do_not_solve_the_maze(tmp_path, maze):
    done = fuzz(tmp_path, maze, executions=1_000_000, env=OFF)
    assert not saved(done.instance, "crashes")
    assert state(done.instance)["epoch"] == 0


def test_the_state_file_and_the_log_name_the_variables(tmp_path, maze):
    done = solve(tmp_path, maze, 8_000_000)
    learnt = state(done.instance)
    assert learnt["format"] == 1 and learnt["epoch"] >= 1
    source = (CHALLENGES / "maze.c").read_text().splitlines()
    variables = {each["name"]: each for each in learnt["variables"]}
    for name in "xy":
        assert variables[name]["file"].endswith("maze.c")
        assert f"{name} = 1" in source[variables[name]["line"] - 1]
        assert variables[name]["function"] == "LLVMFuzzerTestOneInput"
        assert variables[name]["label"] == "walker"
        assert variables[name]["features"]["nuniq"] > 2
    likeliest = max(inferred(done.instance), key=lambda each: each["prior"])
    assert (likeliest["kind"], sorted(likeliest["variables"])) == ("rvcf", ["x", "y"])
    busiest = max(learnt["feedbacks"], key=lambda each: each["executions"])
    assert busiest["kind"] == "rvcf"
    assert sorted(name.removeprefix("old_") for name in busiest["variables"]) == ["x", "y"]
    assert sum(each["crashes_paid"] for each in learnt["feedbacks"]) == 1
    assert re.search(r"reached through \w+\(.*[xy]", done.stdout)
    # Pools hold hundreds of positions; none of that goes to the queue.
    assert busiest["cells"] > 200 > len(saved(done.instance, "queue"))


def test_a_run_repeats_exactly(tmp_path, maze):
    def outcome(name, seed):
        (tmp_path / name).mkdir()
        instance = fuzz(tmp_path / name, maze, executions=70_000, seed=seed).instance
        return ([path.name for path in saved(instance, "queue")], contents(instance),
                state(instance)["feedbacks"])
    assert outcome("first", 7) == outcome("second", 7) != outcome("other", 8)


@pytest.mark.parametrize("kinds", ["perm", "max", "rvmf", "rvcf", "set", "state", "max,set"])
def test_feedbacks_can_be_chosen(tmp_path, maze, kinds):
    done = fuzz(tmp_path, maze, executions=80_000, env={"AFL_SP_FEEDBACK": kinds})
    assert {each["kind"] for each in inferred(done.instance)} == set(kinds.split(","))


@pytest.mark.parametrize("env, allowed", [
    ({"AFL_SP_INCLUDE": "old_*"}, {"old_x", "old_y"}),
    ({"AFL_SP_INCLUDE": "maze.c", "AFL_SP_EXCLUDE": "?,size"}, {"old_x", "old_y"}),
    ({"AFL_SP_EXCLUDE": "*/challenges/*"}, set()),
])
def test_variables_can_be_chosen(tmp_path, maze, env, allowed):
    done = fuzz(tmp_path, maze, executions=80_000, env=env)
    assert {name for each in inferred(done.instance) for name in each["variables"]} == allowed
    assert "matches no variable" not in done.stdout


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_pattern_that_matches_nothing_gets_one_note(tmp_path, maze, jobs):
    done = fuzz(tmp_path, maze, executions=150_000, flags=["-j", jobs],
                env={"AFL_SP_INCLUDE": "old_*,old", "AFL_SP_EXCLUDE": "size,mase.c"})
    assert int(stats(done.instance)["sp_epoch"]) > 1
    assert re.findall(r"'(.*)' in (.*) matches no variable", done.stdout) == [
        ("old", "AFL_SP_INCLUDE"), ("mase.c", "AFL_SP_EXCLUDE")]


def test_a_pattern_may_match_in_a_library_that_is_loaded_later(tmp_path):
    for name in "early", "late":
        source = tmp_path / f"{name}.c"
        source.write_text(f"int {name}; void enter(void) {{ {name} = {name} ? 1 : 2; }}")
        run(CC, "-shared", "-fPIC", source, "-o", tmp_path / f"{name}.so")
    program = build(tmp_path, STATE / "latecomer.c", f'-DSTARTED="{tmp_path}/started"')
    done = fuzz(tmp_path, program, executions=300_000,
                env={"AFL_SP_INCLUDE": "early,late", "LD_LIBRARY_PATH": str(tmp_path)})
    assert re.findall(r"'(.*)' in AFL_SP_INCLUDE (matches no|now matches)", done.stdout) == [
        ("late", "matches no"), ("late", "now matches")]


def test_the_published_rules_miss_an_ordinary_pair(tmp_path, maze):
    done = fuzz(tmp_path, maze, executions=150_000, env={"AFL_SP_RULES": "paper"})
    assert "walker" not in labels(done.instance).values()
    assert all(set(each["variables"]) != {"x", "y"} for each in inferred(done.instance))


def test_epochs_can_be_fixed(tmp_path, maze):
    def epochs(name, env):
        (tmp_path / name).mkdir()
        env = {"AFL_SP_FEEDBACK": "max", **env}
        return state(fuzz(tmp_path / name, maze, executions=400_000, env=env).instance)["epoch"]
    assert epochs("fixed", {"AFL_SP_EPOCH": "4h"}) == 1 < epochs("growing", {})


@pytest.mark.parametrize("percent, least, most", [(0, 0, 0), (100, 0.9, 1)])
def test_the_share_of_the_max_queue_can_be_set(tmp_path, percent, least, most):
    program = build(tmp_path, CHALLENGES / "runner.c", "-DHINTED")
    done = fuzz(tmp_path, program, executions=10_000, flags=["-G", 256],
                env={**OFF, "IJON_SCHEDULE_MAXMAP": str(percent)})
    [hints] = state(done.instance)["feedbacks"]
    assert least <= hints["executions"] / int(stats(done.instance)["execs_done"]) <= most
    assert len(list((done.instance / "ijon_max").iterdir())) == hints["cells"] > 0


def test_unstable_variables_are_named_and_muted(tmp_path):
    program = build(tmp_path, PUZZLES / "unstable.c")
    with Running(tmp_path / "log", "-i", make_seeds(tmp_path), "-o", tmp_path / "out", "--",
                 program) as fuzzer:
        instance = tmp_path / "out" / "default"

        def unstable():
            if not (instance / "sp_state.json").exists():
                return set()
            return {name for name, label in labels(instance).items() if label == "unstable"}
        fuzzer.wait_for(lambda: len(unstable()) >= 4, "four unstable variables")
        assert fuzzer.stop(signal.SIGINT) == 0
    assert "job.stage" not in unstable()
    for feedback in inferred(instance):
        assert feedback["status"] == "muted" or not unstable() & set(feedback["variables"])


def test_a_hash_gets_little_time_and_pools_stay_within_the_cap(tmp_path):
    program = build(tmp_path, STATE / "flood.c")
    done = fuzz(tmp_path, program, executions=200_000, flags=["-G", 1024],
                env={"AFL_SP_MEMORY": "8M"})
    seconds = [(each["variables"], each["seconds"]) for each in inferred(done.instance)]
    assert sum(time for names, time in seconds if names == ["hash"]) < \
        sum(time for _, time in seconds) / 4
    assert 0 < sum(each["bytes"] for each in inferred(done.instance)) <= 8 << 20
    assert len(saved(done.instance, "queue")) < 50


def test_a_feedback_that_nearly_any_input_advances_is_called_noisy(tmp_path):
    done = fuzz(tmp_path, build(tmp_path, STATE / "flood.c"), executions=400_000, flags=["-G", 64],
                env={"AFL_SP_INCLUDE": "hash", "AFL_SP_FEEDBACK": "set"})
    assert "noisy" in {each["status"] for each in inferred(done.instance)}


def test_a_resumed_run_goes_on_with_its_pools(tmp_path, maze):
    instance = fuzz(tmp_path, maze, executions=50_000).instance
    before, epoch = cells(instance), state(instance)["epoch"]
    resume(tmp_path, maze, 3_000)
    assert state(instance)["epoch"] > epoch
    assert len(before) > 5
    assert all(cells(instance)[key] >= count for key, count in before.items())


def test_labels_outlast_the_run_that_saw_their_variables(tmp_path):
    program = build(tmp_path, STATE / "moods.c")
    instance = fuzz(tmp_path, program, executions=60_000, env={"MOOD": "1"}).instance
    before = labels(instance)
    assert before["owner"] == "unstable" and "steps" in before
    resume(tmp_path, program, 20_000)
    assert all(labels(instance)[name] == before[name] for name in ("owner", "steps"))
    assert [each["features"]["traces"] for each in state(instance)["variables"]
            if each["name"] == "steps"] == [0]


def test_instances_exchange_labels(tmp_path):
    program = build(tmp_path, STATE / "moods.c")
    common = ["-i", make_seeds(tmp_path), "-o", tmp_path / "out"]
    with Running(tmp_path / "a.log", *common, "-M", "a", "--", program, env={"MOOD": "1"}), \
            Running(tmp_path / "b.log", *common, "-S", "b", "--", program) as second:
        def heard():
            instance = tmp_path / "out" / "b"
            found = labels(instance) if (instance / "sp_state.json").exists() else {}
            return found.get("owner") == "unstable" and "steps" in found
        second.wait_for(heard, "labels from the peer")


def test_inputs_outlive_the_variables_that_found_them(tmp_path):
    source = tmp_path / "ladder.c"
    source.write_text((STATE / "backwards.c").read_text())
    instance = solve(tmp_path, build(tmp_path, source), 5_000_000).instance
    source.write_text(source.read_text().replace("rung", "height"))
    resume(tmp_path, build(tmp_path, source, "-DTOP=100000"), 5_000)
    assert "rung" not in labels(instance)
    assert any(each["status"] == "stale" and each["cells"] for each in inferred(instance))
    # The second run is far too short to climb that high by itself.
    run(ROOT / "afl-sp-report", "--inputs", tmp_path / "inputs", "--variable", "height", instance)
    assert max(int(path.name.rpartition("=")[2]) for path in (tmp_path / "inputs").iterdir()) >= 150


@pytest.mark.parametrize("damage", [lambda data: data[:len(data) // 2], lambda data: b"",
                                    lambda data: data[:12] + b"\x09" + data[13:],
                                    lambda data: data[:40] + bytes(200) + data[240:]])
def test_a_damaged_checkpoint_gives_a_note(tmp_path, maze, damage):
    checkpoint = fuzz(tmp_path, maze, executions=40_000).instance / "sp_checkpoint"
    damaged = damage(checkpoint.read_bytes())
    checkpoint.write_bytes(damaged)
    assert "sp_checkpoint" in resume(tmp_path, maze, 40_000).stdout
    assert checkpoint.with_suffix(".unread").read_bytes() == damaged
    assert "sp_checkpoint" not in resume(tmp_path, maze, 1_000).stdout


def test_a_killed_run_keeps_its_state(tmp_path, maze):
    instance = tmp_path / "out" / "default"
    with Running(tmp_path / "log", "-i", make_seeds(tmp_path), "-o", instance.parent, "--",
                 maze) as fuzzer:
        fuzzer.wait_for(lambda: (instance / "sp_state.json").exists() and len(cells(instance)) > 5,
                        "a checkpoint with pools")
    before = cells(instance)
    resume(tmp_path, maze, 1_000)
    assert max(cells(instance).values()) >= max(before.values()) / 2


def test_instances_split_candidates_and_exchange_frontiers(tmp_path):
    program = build(tmp_path, STATE / "backwards.c", "-DTOP=100000")
    common = ["-i", make_seeds(tmp_path), "-o", tmp_path / "out"]
    with Running(tmp_path / "a.log", *common, "-M", "a", "--", program) as first, \
            Running(tmp_path / "b.log", *common, "-S", "b", "--", program) as second:
        def imported():
            instance = tmp_path / "out" / "b"
            return (instance / "sp_state.json").exists() and any(
                each["from_peers"] for each in inferred(instance))
        second.wait_for(imported, "cells from the peer")
        first.wait_for(lambda: any(each["elsewhere"] for each in inferred(tmp_path / "out" / "a")),
                       "a division of the candidates")
