"""The line that says whether a campaign still finds anything, and what to do next."""
import re

import pytest

from inference_support import OFF, resume
from support import TESTCASES, build, fuzz, stats


@pytest.fixture(scope="module")
def maze(tmp_path_factory):
    return build(tmp_path_factory.mktemp("maze"), TESTCASES / "challenges" / "maze.c")


@pytest.mark.parametrize("flags, place", [([], -2), (["-j", 2], -1), (["--ci"], -3)])
def test_the_log_ends_with_one_outlook(tmp_path, maze, flags, place):
    lines = fuzz(tmp_path, maze, executions=500, flags=flags).stdout.splitlines()
    assert lines[place] == "[*] Too early to tell whether it has stalled: run longer"
    assert lines.count(lines[place]) == 1
    assert lines[-1].startswith("[+] Passed") == ("--ci" in flags)


def test_a_target_that_was_not_given_its_file_is_noticed(tmp_path):
    (tmp_path / "opener.c").write_text("""#include <stdio.h>
        int main(int argc, char **argv) {
            FILE *file = argc > 1 ? fopen(argv[1], "r") : NULL;
            return file && fgetc(file) == 'x' && puts("x");
        }""")
    done = fuzz(tmp_path, build(tmp_path, tmp_path / "opener.c", harness=False), executions=6000)
    assert "check that the target reads its input" in done.stdout


def test_seeds_are_not_taken_for_mutants(tmp_path, maze):
    done = fuzz(tmp_path, maze, executions=1, seeds=[b"a%d" % i for i in range(5200)])
    assert "Too early to tell" in done.stdout


def test_a_resumed_campaign_takes_no_replayed_edge_for_a_find(tmp_path, maze):
    instance = fuzz(tmp_path, maze, executions=30_000, env=OFF).instance
    before = stats(instance)
    assert int(before["sp_last_edge_ms"]) and before["sp_most_edges"] == before["edges_found"]
    text = (instance / "fuzzer_stats").read_text()
    (instance / "fuzzer_stats").write_text(re.sub(r"(sp_run_ms +:).*", r"\1 9000000", text))
    for entry in (instance / "queue").glob("*+cov"):
        entry.unlink()
    done = resume(tmp_path, maze, 30_000, env=OFF)
    after = stats(instance)
    assert after["edges_found"] == before["edges_found"]
    assert after["sp_last_edge_ms"] == before["sp_last_edge_ms"]
    assert re.search(f"o new edge for 2h..m: see afl-sp-report --blockers {tmp_path}/out\n",
                     done.stdout)
