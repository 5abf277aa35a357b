"""An output folder written by any released version opens whole.

tests/formats/N is a folder in format N, from a short run on the hinted side-scroller.
Never change one; add the next beside it.
"""
import shutil

import pytest

import checkpoint_support as checkpoint
from front_support import contents
from support import FUZZ, ROOT, TESTCASES, build, fuzz, run, state, stats


@pytest.fixture(params=sorted((ROOT / "tests/formats").iterdir()), ids=lambda folder: folder.name)
def released(request):
    return request.param


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("runner"), TESTCASES / "challenges" / "runner.c",
                 "-DHINTED")


def test_it_resumes_with_everything(tmp_path, released, program):
    instance = shutil.copytree(released, tmp_path / "out" / "default")
    done = run(FUZZ, "-i", "-", "-o", instance.parent, "-s", 1, "-E", 1000, "--", program,
               env={"AFL_DISABLE_TRIM": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
                    "AFL_SKIP_CPUFREQ": "1"})
    assert "[!]" not in done.stdout
    assert contents(instance)[:len(contents(released))] == contents(released)
    assert int(stats(instance)["execs_done"]) > int(stats(released)["execs_done"])
    feedbacks = {each["name"]: each for each in state(instance)["feedbacks"]}
    assert feedbacks["IJON_MAX"]["cells"] >= len(list((released / "ijon_max").iterdir()))
    assert any(each["cells"] for name, each in feedbacks.items()
               if name.startswith("rvcf(player.rise, player.y"))
    assert not any(each["status"] == "stale" for each in feedbacks.values())
    checkpoint.assert_keeps(instance / "sp_checkpoint", released / "sp_checkpoint")


def test_its_state_is_taken_from_a_peer(tmp_path, released, program):
    peer = shutil.copytree(released, tmp_path / "out" / "peer")
    (peer / "sp_checkpoint").rename(peer / "sp_frontier")  # The two have one format.
    fuzz(tmp_path, program, executions=10_000, flags=["-S", "new", "-G", 96],
         env={"AFL_IMPORT_FIRST": "1"})
    assert any(each["from_peers"] for each in state(peer.parent / "new")["feedbacks"])


def test_the_folder_of_format_2_has_an_appended_save():
    sections = checkpoint.sections((ROOT / "tests/formats/2/sp_checkpoint").read_bytes())
    assert [tag for tag, _ in sections].count(checkpoint.HEAD) > 1
