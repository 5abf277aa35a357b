"""Pools keep what they have found, however fast they grow, and stay within their memory."""
from checkpoint_support import read
from inference_support import OFF, STATE, inferred, resume
from support import build, fuzz, state

SQUARES = 64 * 64


def test_a_pool_that_grows_fast_is_never_dropped(tmp_path):
    field, held = build(tmp_path, STATE / "field.c"), []
    # A run repeats exactly, so the shorter ones show the longest on its way.
    for executions in (50_000, 100_000, 600_000):
        folder = tmp_path / str(executions)
        folder.mkdir()
        instance = fuzz(folder, field, executions=executions).instance
        held.append({each["id"]: each["cells"] for each in inferred(instance)})
    for earlier, later in zip(held, held[1:]):
        assert earlier and all(later[key] >= cells for key, cells in earlier.items())
    assert max(each["cells"] for each in inferred(instance)
               if sorted(each["variables"]) == ["x", "y"]) >= 0.9 * SQUARES


def test_a_full_pool_of_annotations_keeps_taking_cells(tmp_path):
    source = tmp_path / "marks.c"
    source.write_text(
        "#include <stdlib.h>\n"
        "int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size) {\n"
        "IJON_SET(ijon_hashmem(0, data, size)); return 0; }\n")
    program = build(tmp_path, source)

    def keys_after(executions):
        folder = tmp_path / str(executions)
        folder.mkdir()
        instance = fuzz(folder, program, executions=executions, flags=["-G", 256],
                        env={"AFL_SP_MEMORY": "1M", **OFF}).instance
        marks, = state(instance)["feedbacks"]
        assert 1 << 16 < marks["bytes"] <= 1 << 18
        return set().union(*read(instance / "sp_checkpoint")[0].values())
    early, late = keys_after(5_000), keys_after(15_000)
    assert len(late - early) > len(early) / 2


def test_a_feedback_that_no_input_reaches_holds_no_pool(tmp_path):
    program, only = build(tmp_path, STATE / "moods.c"), {"AFL_SP_INCLUDE": "steps"}
    instance = fuzz(tmp_path, program, executions=60_000, env={"MOOD": "1", **only}).instance
    assert any(each["cells"] for each in inferred(instance))
    resume(tmp_path, program, 60_000, only)
    assert {each["bytes"] for each in inferred(instance) if not each["cells"]} == {0}
