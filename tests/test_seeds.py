"""Seeds that are of little or no use."""
import pytest

from support import ROOT, TARGETS, build, fuzz, make_seeds, run, saved

PICKY = TARGETS / "front" / "picky.c"
PEER = {"AFL_SKIP_CPUFREQ": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1"}


def build_with_list(folder, allowed):
    (folder / "list").write_text(allowed)
    return build(folder, PICKY, "-DSHORT_VERDICT=0", env={"AFL_LLVM_ALLOWLIST": folder / "list"})


@pytest.mark.parametrize("cause", ["rejected", "allow list"])
def test_a_seed_without_coverage_is_still_a_start(tmp_path, cause):
    target = build(tmp_path, PICKY) if cause == "rejected" else build_with_list(tmp_path, "examine")
    done = fuzz(tmp_path, target, executions=200_000, env={"AFL_BENCH_UNTIL_CRASH": "1"})
    assert "No seed shows any coverage" in done.stdout and saved(done.instance, "crashes")
    seeds = make_seeds(tmp_path)
    run(ROOT / "afl-showmap", "-o", tmp_path / "map", target, seeds / "seed0")
    run(ROOT / "afl-showmap", "-i", seeds, "-o", tmp_path / "maps", target)
    run("/usr/bin/afl-fuzz", "-i", seeds, "-o", tmp_path / "peer", "-t", 5000, "-E", 10, target,
        env=PEER)


def test_a_list_that_leaves_nothing_is_refused(tmp_path):
    done = fuzz(tmp_path, build_with_list(tmp_path, "absent"), executions=1, status=1)
    assert "No instrumentation detected" in done.stdout and "allow or deny list" in done.stdout


@pytest.fixture(scope="module")
def acts(tmp_path_factory):
    return build(tmp_path_factory.mktemp("acts"), TARGETS / "runtime" / "acts.c", "-pthread")


def test_bad_seeds_get_notes_and_the_rest_is_fuzzed(tmp_path, acts, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "seeds" / "inner").mkdir(parents=True)
    (tmp_path / "seeds" / "inner" / "deep").write_text("r1")
    (tmp_path / "seeds" / "README.txt").write_text("crashes the target")
    done = fuzz(tmp_path, acts, executions=1, seeds=[b"c", b"h", b"", b"x" * (2 << 20)],
                flags=["-t", "1500+"], env={"AFL_SKIP_CRASHES": "1"})
    for phrase in ["seed0' results in a crash", "seed1' results in a timeout",
                   "Empty seeds were skipped: 1", "cut to the limit of 1048576 bytes"]:
        assert phrase in done.stdout
    kept = {path.name.partition("orig:")[2]: path for path in saved(done.instance, "queue")}
    assert kept.keys() == {"deep", "seed3"} and kept["seed3"].stat().st_size == 1 << 20
    assert "README" not in done.stdout and not saved(done.instance, "crashes")


def test_a_crashing_seed_can_be_fatal_or_a_find(tmp_path, acts):
    seeds = [b"r1", b"c"]
    done = fuzz(tmp_path, acts, executions=1, seeds=seeds, env={"AFL_EXIT_ON_SEED_ISSUES": "1"},
                status=1)
    assert "seed1' results in a crash" in done.stdout
    done = fuzz(tmp_path, acts, executions=1, seeds=seeds,
                env={"AFL_CRASHING_SEEDS_AS_NEW_CRASH": "1"})
    assert [path.read_bytes() for path in saved(done.instance, "crashes")] == [b"c"]
