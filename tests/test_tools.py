"""afl-showmap, afl-cmin and afl-tmin, on our builds and on AFL++'s."""
import functools
import os
import signal
import subprocess

import pytest

from support import ROOT, TARGETS, CC, build, environment, fuzz, make_seeds, run, wait_until

SHOWMAP, CMIN, TMIN = (ROOT / f"afl-{name}" for name in ("showmap", "cmin", "tmin"))
PEER_CC, PEER_SHOWMAP = "/usr/bin/afl-clang-fast", "/usr/bin/afl-showmap"
SOURCES = TARGETS / "tools"
HARNESS = ("-DHARNESS", "-fsanitize=fuzzer")
both_compilers = pytest.mark.parametrize("compiler", [CC, PEER_CC], ids=["ours", "peer"])


@pytest.fixture(scope="module")
def words(tmp_path_factory):
    @functools.cache
    def built(compiler=CC, *flags):
        program = tmp_path_factory.mktemp("words") / "words"
        run(compiler, "-O0", *flags, SOURCES / "words.c", "-o", program)
        return program
    return built


def read_map(path):
    return dict(map(int, line.split(":")) for line in path.read_text().splitlines())


def contents(folder):
    return sorted(path.read_bytes() for path in folder.iterdir())


def test_showmap_counts_agree_with_the_peer(words, tmp_path):
    for name, tool in (("ours", SHOWMAP), ("peer", PEER_SHOWMAP)):
        run(tool, "-r", "-o", tmp_path / name, "--", words(PEER_CC), input="aaaaa left")
    assert 5 in read_map(tmp_path / "ours").values()
    assert (tmp_path / "ours").read_bytes() == (tmp_path / "peer").read_bytes()


@both_compilers
def test_showmap_forms(words, compiler, tmp_path):
    def show(*flags):
        run(SHOWMAP, *flags, "-o", tmp_path / "map", words(compiler), input="a" * 20)
        return tmp_path / "map"
    counts = read_map(show("-r"))
    edge = next(index for index, count in counts.items() if count == 20)
    assert read_map(show())[edge] == 6
    assert read_map(show("-e")) == dict.fromkeys(counts, 1)
    assert show("-b").read_bytes()[edge] == 32
    assert f"6{edge}" in show("-Z").read_text().split()


@pytest.mark.parametrize("script, flags, arguments", [
    ("afl-cmin", [], ["@@"]), ("afl-cmin.bash", [], ["@@"]),
    ("afl-cmin.bash", ["-f", "in"], ["in"])])
def test_the_peers_corpus_scripts_run_on_our_showmap(words, script, flags, arguments, tmp_path):
    seeds = make_seeds(tmp_path, b"x", b"left", b"x", b"left")
    run(f"/usr/bin/{script}", "-i", seeds, "-o", "small", *flags, "--", words(), *arguments,
        env={"PATH": f"{ROOT}:{os.environ['PATH']}", "AFL_ALLOW_TMP": "1"}, cwd=tmp_path)
    assert sorted(path.read_bytes() for path in (tmp_path / "small").iterdir()) == [b"left", b"x"]


@both_compilers
def test_showmap_exit_status_and_output(words, compiler):
    def show(text, status, *flags):
        return run(SHOWMAP, *flags, "-o", "-", words(compiler), input=text, status=status).stdout
    assert "went left" in show("left", 0) and "went left" not in show("left", 0, "-q")
    assert "Captured" in show("exit", 0)
    assert "killed by signal 6" in show("crash", 2)
    assert "timed off" in show("hang", 1, "-t", "100")
    assert show("crash", 2, "-Z") == ""


@both_compilers
def test_showmap_runs_a_harness_on_stdin_or_a_file(words, compiler, tmp_path):
    """The first command is the one with which ClusterFuzz merges corpora."""
    harness = words(compiler, *HARNESS)
    (tmp_path / "input").write_text("right")
    run(SHOWMAP, f"-o{tmp_path}/right", "-mnone", harness, "-", input="right")
    run(SHOWMAP, f"-o{tmp_path}/left", "-mnone", harness, "-", input="left")
    never_ends, writer = os.pipe()
    run(SHOWMAP, "-o", tmp_path / "file", harness, tmp_path / "input", stdin=never_ends)
    os.close(never_ends), os.close(writer)
    assert read_map(tmp_path / "file") == read_map(tmp_path / "right")
    assert read_map(tmp_path / "file") != read_map(tmp_path / "left")


@both_compilers
def test_showmap_folder(words, compiler, tmp_path):
    seeds = make_seeds(tmp_path, b"left", b"crash", b"")
    (seeds / "below").mkdir()
    (seeds / "below" / "seed0").write_text("right")
    run(SHOWMAP, "-i", seeds, "-o", tmp_path / "maps", words(compiler), "@@")
    maps = [read_map(path) for path in (tmp_path / "maps").iterdir()]
    assert len(maps) == 3 and len({frozenset(edges) for edges in maps}) == 3
    run(SHOWMAP, "-o", tmp_path / "one", words(compiler), "@@", input="left")
    assert read_map(tmp_path / "one") == read_map(tmp_path / "maps" / "seed0")
    said = run(SHOWMAP, "-C", "-i", seeds, "-o", tmp_path / "all", words(compiler), "@@").stdout
    union = set().union(*maps)
    assert set(read_map(tmp_path / "all")) == union
    assert f"A coverage of {len(union)} edges" in said
    (tmp_path / "list").write_text(f"{seeds}/seed0\r\n\n")
    run(SHOWMAP, "-I", tmp_path / "list", "-o", tmp_path / "listed", words(compiler), "@@")
    assert read_map(tmp_path / "listed" / "seed0") == read_map(tmp_path / "one")


@both_compilers
@pytest.mark.parametrize("flags, kept", [
    ((), [b"aaaa right", b"left", b"a right"]),
    (("-e",), [b"a right", b"left"]),
    (("-C",), [b"crash"]),
])
def test_cmin_keeps_the_shortest_of_each_kind(words, compiler, flags, kept, tmp_path):
    seeds = make_seeds(tmp_path, b"left", b"left.", b"a right", b"aaaa right", b"aaaaa right",
                       b"crash", b"crash.")
    run(CMIN, *flags, "-i", seeds, "-o", tmp_path / "out", words(compiler))
    assert contents(tmp_path / "out") == sorted(kept)


def test_cmin_loses_no_edge_across_batches(words, tmp_path):
    texts = [b"a" * (n % 150) + [b"left", b"right", b"."][n % 3] for n in range(2500)]
    seeds, harness = make_seeds(tmp_path, *texts), words(CC, *HARNESS)
    run(CMIN, "-i", seeds, "-o", tmp_path / "out", harness)

    def tuples(folder):
        run(SHOWMAP, "-i", folder, "-o", f"{folder}.maps", harness)
        return {pair for path in folder.with_suffix(".maps").iterdir()
                for pair in read_map(path).items()}
    assert tuples(tmp_path / "out") == tuples(seeds)
    assert len(contents(tmp_path / "out")) < 30


@both_compilers
def test_cmin_keeps_the_same_files_with_several_tasks(words, compiler, tmp_path):
    texts = [b"a" * (n % 150) + [b"left", b"right", b".", b"crash"][n % 97 % 4] for n in range(500)]
    seeds = make_seeds(tmp_path, *texts)
    said = {tasks: run(CMIN, "-T", tasks, "-i", seeds, "-o", tmp_path / tasks, words(compiler),
                       "@@").stdout.replace(str(tmp_path / tasks), "")
            for tasks in ("1", "3", "all")}
    assert contents(tmp_path / "1") == contents(tmp_path / "3") == contents(tmp_path / "all")
    assert said["1"] == said["3"] and "Left out" in said["3"]
    assert "or 'all'" in run(CMIN, "-T", "0", "-i", seeds, "-o", tmp_path / "0", words(compiler),
                             status=1).stdout


def test_cmin_tasks_do_not_mix_up_libraries_loaded_on_the_way(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.c").write_text(f"int {name}; void enter(void) {{ {name}++; }}")
        run(CC, "-shared", "-fPIC", tmp_path / f"{name}.c", "-o", tmp_path / f"{name}.so")
    host = build(tmp_path, SOURCES / "loader.c")
    # Each task's first stretch loads a different library, which takes the same edge numbers.
    seeds = make_seeds(tmp_path, *[b"a.so"] * 64, *[b"b.so\0"] * 64)
    run(CMIN, "-e", "-T", 2, "-i", seeds, "-o", tmp_path / "out", host, cwd=tmp_path)
    assert contents(tmp_path / "out") == [b"a.so", b"b.so\0"]


def test_cmin_leaves_out_hangs_and_never_writes_over_files(words, tmp_path):
    command = (CMIN, "-t", "3000", "-i", make_seeds(tmp_path, b"hang", b"left"), "-o",
               tmp_path / "out", words())
    assert "Left out 1" in run(*command).stdout
    assert "not empty" in run(*command, status=1).stdout
    assert contents(tmp_path / "out") == [b"left"]


def test_cmin_keeps_annotated_states(tmp_path):
    walker = build(tmp_path, SOURCES / "walker.c", "-DHINTED")
    seeds = make_seeds(tmp_path, b"t......", b"the qui", b"the....")
    run(CMIN, "-i", seeds, "-o", tmp_path / "edges", walker)
    run(CMIN, "--state", "-i", seeds, "-o", tmp_path / "states", walker)
    assert contents(tmp_path / "edges") == [b"t......"]
    assert contents(tmp_path / "states") == [b"t......", b"the qui"]


def test_cmin_keeps_the_states_that_a_campaign_inferred(tmp_path):
    fuzz(tmp_path, build(tmp_path, SOURCES / "walker.c"), executions=300_000, flags=["-G", "48"])
    (tmp_path / "judge").mkdir()
    judge = build(tmp_path / "judge", SOURCES / "walker.c", "-DGOAL=24")

    def reaches_goal(name, *flags):
        run(CMIN, *flags, "-i", tmp_path / "out", "-o", tmp_path / name, tmp_path / "walker")
        return run(judge, *(tmp_path / name).iterdir(), status=None).returncode != 0
    assert reaches_goal("states", "--state") and not reaches_goal("edges")


def test_cmin_with_state_merges_campaigns_and_does_not_grow_them(tmp_path):
    walker, outs = build(tmp_path, SOURCES / "walker.c"), []
    for seed in (1, 2):
        (tmp_path / str(seed)).mkdir()
        fuzz(tmp_path / str(seed), walker, executions=300_000, seed=seed, flags=["-G", "48"])
        outs += ["-i", tmp_path / str(seed) / "out"]
    run(CMIN, *outs, "-o", tmp_path / "edges", walker)
    printed = run(CMIN, "--state", *outs, "-o", tmp_path / "states", walker).stdout
    edges, states = (len(contents(tmp_path / name)) for name in ("edges", "states"))
    assert edges < states <= edges + 16 and "position" in printed
    assert f"for {len(list(tmp_path.glob('?/out/default/queue/id*')))} input files" in printed


@pytest.fixture
def picky(tmp_path):
    """Reads only files named *.png."""
    (tmp_path / "picky.c").write_text("""#include <stdio.h>
        #include <string.h>
        int main(int argc, char **argv) {
            if (strstr(argv[1], ".png") && getc(fopen(argv[1], "r")) == 'b')
                puts("b");
        }""")
    return build(tmp_path, tmp_path / "picky.c", harness=False)


def test_tools_give_a_file_its_own_suffix_or_the_campaigns(picky, tmp_path):
    (tmp_path / "corpus").mkdir()
    for name in "ab":
        (tmp_path / "corpus" / f"{name}.png").write_text(name)
    run(CMIN, "-i", tmp_path / "corpus", "-o", tmp_path / "kept", picky, "@@")
    assert contents(tmp_path / "kept") == [b"a", b"b"]
    fuzz(tmp_path, picky, "@@", executions=1, seeds=[b"aa", b"bb"], flags=["-e", "png", "-t", 7777])
    printed = run(CMIN, "-i", tmp_path / "out", "-o", tmp_path / "again", picky, "@@").stdout
    assert contents(tmp_path / "again") == [b"aa", b"bb"] and "-t 7777 --suffix png" in printed


def test_tools_refuse_inputs_that_were_not_read(picky, tmp_path):
    seeds = make_seeds(tmp_path, b"aa", b"bb")
    for tool, source in (CMIN, seeds), (TMIN, seeds / "seed1"):
        assert "not to be read" in run(tool, "-i", source, "-o", tmp_path / tool.name, picky, "@@",
                                       status=1).stdout


def test_showmap_maps_inputs_of_one_path_and_says_so(picky, tmp_path):
    seeds = make_seeds(tmp_path, b"aa", b"bb")
    printed = run(SHOWMAP, "-i", seeds, "-o", tmp_path / "maps", picky, "@@").stdout
    assert "All 2 inputs take the same path" in printed and len(contents(tmp_path / "maps")) == 2


def test_tmin_keeps_an_annotated_maximum(tmp_path):
    (tmp_path / "count.c").write_text("""
    int LLVMFuzzerTestOneInput(char *data, unsigned long size) {
        int count = 0;
        for (unsigned long i = 0; i < size; i++)
            count += data[i] == 'q';
        IJON_MAX(count);
        return 0;
    }""")
    seed = make_seeds(tmp_path, b"qa" * 10) / "seed0"
    run(TMIN, "-i", seed, "-o", tmp_path / "small", build(tmp_path, tmp_path / "count.c"))
    assert (tmp_path / "small").read_bytes().count(b"q") == 10


def test_tmin_takes_a_least_cut_and_a_mask(words, tmp_path):
    seed = make_seeds(tmp_path, b"one crash two", b"banana left") / "seed0"
    run(TMIN, "-l", 100, "-i", seed, "-o", tmp_path / "coarse", words())
    assert (tmp_path / "coarse").read_bytes() == b"0000crash0000"
    run(SHOWMAP, "-b", "-C", "-i", make_seeds(tmp_path, b"banana", b"aaa x"), "-o",
        tmp_path / "mask", words())
    seed.write_bytes(b"banana left")
    run(TMIN, "-e", "-B", tmp_path / "mask", "-i", seed, "-o", tmp_path / "masked", words())
    assert (tmp_path / "masked").read_bytes() == b"left"


def test_only_q_hides_showmaps_summary(words):
    assert "Captured" in run(SHOWMAP, "-o", "/dev/null", words(), env={"AFL_QUIET": "1"}).stdout
    assert "Captured" not in run(SHOWMAP, "-q", "-o", "/dev/null", words()).stdout


@both_compilers
@pytest.mark.parametrize("flags, text, left", [
    ((), "one two crash three four", "crash"),
    (("-x",), "please exit now", "exit"),
    (("-e",), "banana left of it", "aleft"),
    ((), "xxxxaxxxaxxxa", "aaa00000000"),
])
def test_tmin(words, compiler, flags, text, left, tmp_path):
    (tmp_path / "in").write_text(text)
    run(TMIN, "-tnone", *flags, "-i", tmp_path / "in", "-o", tmp_path / "out",
        words(compiler), "@@")
    assert sorted((tmp_path / "out").read_text()) == sorted(left)


def test_tmin_can_keep_the_coverage_of_a_crash(words, tmp_path):
    (tmp_path / "in").write_text("left crash")
    for exact, left in (({}, False), ({"AFL_TMIN_EXACT": "1"}, True)):
        run(TMIN, "-tnone", "-i", tmp_path / "in", "-o", tmp_path / "out", words(), env=exact)
        assert ("left" in (tmp_path / "out").read_text()) == left


def test_tmin_hangs(words, tmp_path):
    (tmp_path / "in").write_text(".hang")
    command = ("-t", "2000", "-i", tmp_path / "in", "-o", tmp_path / "out", words())
    assert "-H" in run(TMIN, *command, status=1).stdout
    run(TMIN, "-H", *command)
    assert (tmp_path / "out").read_text() == "hang"


def test_tmin_result_does_not_lean_on_earlier_attempts(words, tmp_path):
    (tmp_path / "in").write_text("prime and fire")
    run(TMIN, "-tnone", "-i", tmp_path / "in", "-o", tmp_path / "out", words(CC, *HARNESS))
    assert (tmp_path / "out").read_text() == "primefire"


def test_an_interrupted_tool_leaves_nothing_behind(words, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    tool = subprocess.Popen(
        [CMIN, "-t", "none", "-i", make_seeds(tmp_path, b"hang"), "-o", tmp_path / "out", words(),
         "@@"], env=environment({"AFL_TMPDIR": str(scratch)}), stdout=subprocess.PIPE)
    wait_until(lambda: any(scratch.glob("*/.cur_input")), "the input file")
    tool.send_signal(signal.SIGTERM)
    assert b"Interrupted" in tool.communicate()[0] and tool.returncode == 1
    assert not any(scratch.iterdir()) and not any((tmp_path / "out").iterdir())


@pytest.mark.parametrize("tool", [SHOWMAP, CMIN, TMIN, ROOT / "afl-sp-replay"])
def test_command_lines(tool):
    assert run(tool, "--version").stdout.startswith(f"{tool.name} (afl-sp) ")
    assert run(tool, "--help").stdout == run(tool, status=1).stdout
    required = ["-i", "x"] + (["-o", "y"] if tool.name != "afl-sp-replay" else [])
    for arguments, said in [(["true"], "is missing"), (required, "No target"),
                            (["-Q"], "binary-only"), (["-9"], "Unknown flag '-9'"),
                            (["-t"], "needs a value"), (["-t9", "-t9"], "twice"),
                            ([*required, "-t", "soon", "true"], "Bad value"),
                            ([*required, "true"], "'x'")]:
        assert said in run(tool, *arguments, status=1).stdout
