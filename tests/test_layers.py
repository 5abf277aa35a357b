"""The check that includes go one way only."""
import pytest

from support import ROOT, run

LAYERS = ROOT / ".ci" / "layers"


def tree_with(folder, path, header):
    for name, text in {"afl-fuzz.c": '#include "sp_engine/campaign.h"\n', "llvm_mode/unit.h": "",
                       "sp_abi/plan.h": "",
                       path: f'#include <stdio.h>\n#include "{header}"\n'}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("path, header", [
    ("sp_classify/rank.c", "sp_classify/rank.h"),
    ("sp_engine/kinds/max.c", "sp_classify/rank.h"),
    ("sp_engine/stage/state.c", "sp_abi/plan.h"),
])
def test_a_place_may_include_itself_and_all_below_it(tmp_path, path, header):
    assert run(LAYERS, tree_with(tmp_path, path, header)).stdout == ""


@pytest.mark.parametrize("path, header", [
    ("sp_classify/rank.c", "sp_engine/kinds/kinds.h"),
    ("sp_runtime/run.c", "sp_base/alloc.h"),
    ("sp_engine/schedule/arms.h", "sp_engine/state/feedback.h"),
    ("llvm_mode/edges.cpp", "sp_runtime/runtime.h"),
    ("sp_engine/unlisted/new.c", "sp_base/alloc.h"),
])
def test_a_wrong_include_fails_and_is_named(tmp_path, path, header):
    line, = run(LAYERS, tree_with(tmp_path, path, header), status=1).stdout.splitlines()
    assert line.startswith(f"{path}:2: ") and "may not include" in line
