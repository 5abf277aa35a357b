"""The feedback that crosses a state with edges."""
import pytest

from inference_support import OFF, STATE, inferred, solve
from support import ROOT, build, fuzz, run, saved


@pytest.fixture(scope="module")
def doors(tmp_path_factory):
    return build(tmp_path_factory.mktemp("doors"), STATE / "doors.c")


@pytest.fixture(scope="module")
def opened(tmp_path_factory, doors):
    return solve(tmp_path_factory.mktemp("opened"), doors, 5_000_000, {"AFL_SP_FEEDBACK": "state"})


def test_known_edges_count_again_in_each_state(opened):
    assert "reached through state(house.door" in opened.stdout
    assert {each["kind"] for each in inferred(opened.instance)} == {"state"}
    winner, = (each for each in inferred(opened.instance) if each["crashes_paid"])
    assert winner["cells"] > 4 * 12 > len(saved(opened.instance, "queue"))


def test_the_states_alone_are_not_enough(tmp_path, doors):
    done = fuzz(tmp_path, doors, executions=1_000_000,
                env={"AFL_SP_FEEDBACK": "set", "AFL_SP_INCLUDE": "door"})
    assert inferred(done.instance) and not saved(done.instance, "crashes")


def test_its_annotation_solves_the_target_without_inference(tmp_path, opened):
    text = run(ROOT / "afl-sp-report", "--annotations", opened.instance).stdout
    lines = [line for line in text.split("\n\n")[1].splitlines() if not line.startswith("//")]
    assert lines and all(line.startswith("IJON_STATE(") for line in lines)
    program = build(tmp_path, STATE / "doors.c", "-Wall", "-Werror", "-DHINT=" + " ".join(lines))
    solve(tmp_path, program, 10_000_000, OFF)
