"""The feedback that crosses a state with edges, and targets that are too old for it."""
import shutil

import pytest

from inference_support import OFF, STATE, inferred, solve
from support import ROOT, build, fuzz, run, saved

NOTE = "An earlier afl-sp-cc built this target"


@pytest.fixture(scope="module")
def doors(tmp_path_factory):
    return build(tmp_path_factory.mktemp("doors"), STATE / "doors.c")


@pytest.fixture(scope="module")
def opened(tmp_path_factory, doors):
    return solve(tmp_path_factory.mktemp("opened"), doors, 5_000_000, {"AFL_SP_FEEDBACK": "state"})


def test_known_edges_count_again_in_each_state(opened):
    assert "reached through state(house.door" in opened.stdout and NOTE not in opened.stdout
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


def earlier_runtime(folder):
    """Ours, except that it does not offer the plan. That is all that the fuzzer goes by."""
    for part in ("Makefile", "packages.mk", "sp_abi", "sp_runtime", "llvm_mode"):
        (folder / part).symlink_to(ROOT / part)
    (folder / "earlier.h").write_text('#include "sp_abi/shared.h"\n#define SP_HAS_STATE_EDGES 0\n')
    shutil.copytree(ROOT / "build/lib", folder / "build/lib")
    run("make", "-B", "-C", folder, "RUNTIME_CFLAGS=-O1 -include earlier.h",
        "build/lib/afl-sp-rt.o")
    return folder


def test_an_earlier_target_gets_one_note_and_the_other_feedbacks(tmp_path):
    program = build(tmp_path, STATE / "protocol.c", env={"AFL_PATH": earlier_runtime(tmp_path)})
    done = fuzz(tmp_path, program, executions=200_000)
    assert done.stdout.count(NOTE) == 1
    kinds = {each["kind"] for each in inferred(done.instance)}
    assert "perm" in kinds and "state" not in kinds
    assert NOTE not in fuzz(tmp_path, program, executions=1000, env=OFF,
                            flags=["-S", "plain"]).stdout
