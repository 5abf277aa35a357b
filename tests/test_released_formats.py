"""An output folder written by any released version opens whole.

tests/formats/N is a folder in format N, from a short run on the hinted side-scroller.
Never change one; add the next beside it.
"""
import shutil

import pytest

from front_support import contents
from support import FUZZ, ROOT, TESTCASES, build, run, state, stats


@pytest.mark.parametrize("released", sorted((ROOT / "tests/formats").iterdir()),
                         ids=lambda folder: folder.name)
def test_it_resumes_with_everything(tmp_path, released):
    instance = shutil.copytree(released, tmp_path / "out" / "default")
    program = build(tmp_path, TESTCASES / "challenges" / "runner.c", "-DHINTED")
    done = run(FUZZ, "-i", "-", "-o", instance.parent, "-s", 1, "-E", 1000, "--", program,
               env={"AFL_DISABLE_TRIM": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
                    "AFL_SKIP_CPUFREQ": "1"})
    assert "[!]" not in done.stdout
    assert contents(instance)[:len(contents(released))] == contents(released)
    assert int(stats(instance)["execs_done"]) > int(stats(released)["execs_done"])
    feedbacks = {each["name"]: each for each in state(instance)["feedbacks"]}
    assert feedbacks["IJON_MAX"]["cells"] >= len(list((released / "ijon_max").iterdir()))
    assert feedbacks["rvcf(player.rise, player.y)"]["cells"] > 0
    assert not any(each["status"] == "stale" for each in feedbacks.values())
