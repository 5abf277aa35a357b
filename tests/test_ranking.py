"""Which variables are taken for state, as sp_state.json tells it."""
import re

import pytest

from inference_support import STATE, inferred, variables
from support import build, fuzz, state

MACHINES = {"link.phase", "stream.phase"}


@pytest.fixture(scope="module")
def protocol(tmp_path_factory):
    return build(tmp_path_factory.mktemp("protocol"), STATE / "protocol.c")


@pytest.fixture(scope="module")
def instance(tmp_path_factory, protocol):
    return fuzz(tmp_path_factory.mktemp("run"), protocol, executions=500_000).instance


def test_ranks_count_from_one_by_falling_score(instance):
    ranked = sorted(state(instance)["variables"], key=lambda each: each["rank"])
    assert len(ranked) > 5
    assert [each["rank"] for each in ranked] == list(range(1, len(ranked) + 1))
    scores = [each["score"] for each in ranked]
    assert scores == sorted(scores, reverse=True) and scores[-1] == 0


def test_state_machines_outrank_the_locals_of_a_hash_and_a_cursor(instance):
    found = variables(instance)
    assert {found[name]["role"] for name in MACHINES} == {"machine"}
    assert max(found[name]["rank"] for name in MACHINES) < \
        min(found[name]["rank"] for name in ("hash", "mixed", "round", "reader.cursor"))


def test_state_machines_get_much_of_the_time(instance):
    feedbacks = inferred(instance)
    theirs = sum(each["seconds"] for each in feedbacks if MACHINES & set(each["variables"]))
    assert theirs > sum(each["seconds"] for each in feedbacks) / 4


@pytest.mark.parametrize("runs, leader", [(True, "stream.phase"), (False, "link.phase")])
def test_only_tests_in_code_that_runs_speak_for_a_machine(tmp_path, runs, leader):
    source = tmp_path / "audited.c"
    source.write_text(
        f"volatile int audits = {runs:d};\n" + (STATE / "protocol.c").read_text().replace(
            "        move_link(&link,",
            "if (link.phase == SECURE) sink++;\n" * 8 + "if (audits) {\n"
            + "if (stream.phase == OPEN) sink++;\n" * 40 + "}\nmove_link(&link,"))
    program = build(tmp_path, source, "-O0")  # The optimiser would merge the repeated tests.
    found = variables(fuzz(tmp_path, program, executions=200_000).instance)
    assert min(MACHINES, key=lambda name: found[name]["rank"]) == leader


def test_two_machines_share_a_history(instance):
    def cells(pattern):
        return max(each["cells"] for each in inferred(instance)
                   if re.fullmatch(pattern, each["name"]))
    assert cells(r"perm4\(\w+\.phase \+ \w+\.phase\)") > 2 * cells(r"perm4\(\w+\.phase\)")


def test_feedbacks_on_variables_of_one_name_have_names_of_their_own(tmp_path):
    source = tmp_path / "twins.c"
    source.write_text(
        "#include <stddef.h>\nvolatile int sink;\n"
        + "".join(f"static void climb{bit}(const char *data, size_t size) {{\nint height = 0;\n"
                  f"while (size--)\nheight += *data++ >> {bit} & 1 ? 1 : -1;\n"
                  "if (height == 9) sink = 1; }\n" for bit in range(3))
        + "int LLVMFuzzerTestOneInput(const char *data, size_t size) {\n"
        "climb0(data, size); climb1(data, size); climb2(data, size); return 0; }\n")
    done = fuzz(tmp_path, build(tmp_path, source), executions=150_000, flags=["-G", 64],
                env={"AFL_SP_INCLUDE": "height", "AFL_SP_FEEDBACK": "set"})
    names = [each["name"] for each in inferred(done.instance)]
    assert len(names) == len(set(names))
    assert {"set(height)", "set(height) #2", "set(height) #3"} <= set(names)


def test_the_variables_of_the_runtime_and_the_prelude_are_left_out(tmp_path):
    program = build(tmp_path, STATE / "macros.c", harness=False)
    instance = fuzz(tmp_path, program, executions=100_000).instance
    assert "height" in {name for each in inferred(instance) for name in each["variables"]}
    assert set(variables(instance)) <= {"height", "size", "i", "sink"}


def test_traces_add_up_over_epochs(tmp_path, protocol):
    def learnt(executions):
        folder = tmp_path / str(executions)
        folder.mkdir()
        instance = fuzz(folder, protocol, executions=executions, flags=["-G", 64],
                        env={"AFL_SP_EPOCH": "1s"}).instance
        return state(instance)["epoch"], variables(instance)["link.phase"]["features"]["traces"]
    (first, few), (last, many) = learnt(100_000), learnt(1_000_000)
    assert first == 1 and last >= 4
    assert many > 2.5 * few
