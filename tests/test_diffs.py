"""The reader of --changed, on what the real git and diff write."""
import json
import random
import subprocess

import pytest

from ci_support import PLAIN, ci
from git_support import commit, git
from support import FUZZ, ROOT, TARGETS, run

ODD = 'dir with space/ä "q"\t.c'


def text(name, numbers=range(1, 21), end="\n"):
    return "".join(f"{name} {number}{end}" for number in numbers)


def edited(name, end="\n"):
    """Line 3 is replaced, 10 is removed, and two are added at the end."""
    return text(name, [1, 2, 33, *range(4, 10), *range(11, 23)], end)


def edit_of(old, new=None):
    return [[old, [3, 10, -21]], [new or old, [3, -10, 20, 21]]]


EDITS = [edit_of(x) for x in ("b/plain.c", "a b/c d.c", ODD, "dos.c")]
OTHERS = [[[None, []], ["b/new file.c", [1, 2]]], [["a/gone.c", [1]], [None, []]],
          [["unended.c", [1]], ["unended.c", [1]]]]
MOVES = [edit_of("old/name.c", "new/name.c"), edit_of("original.c", "copy ä.c")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Gives the files of a diff in a fixed order, or with `status=1` the refusal."""
    program = tmp_path_factory.mktemp("reader") / "print_diff"
    run("cc", f"-I{ROOT}", TARGETS / "change/print_diff.c", ROOT / "build/libsp.a", "-ljansson",
        "-o", program)

    def read(diff, status=0):
        program.with_suffix(".diff").write_bytes(diff)
        output = run(program, program.with_suffix(".diff"), status=status).stdout
        return output if status else sorted(json.loads(output), key=str)
    return read


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    names = ("b/plain.c", "a b/c d.c", ODD)
    commit(folder, {**{x: text(x) for x in names}, "dos.c": text("dos", end="\r\n"),
                    "old/name.c": text("moved"), "original.c": text("copied"), "same.c": text("s"),
                    "a/gone.c": "gone\n", "unended.c": "a", "image": "\0a", "script": "run\n"})
    (folder / "script").chmod(0o755)
    commit(folder, {**{x: edited(x) for x in names}, "dos.c": edited("dos", end="\r\n"),
                    "old/name.c": None, "new/name.c": edited("moved"), "copy ä.c": edited("copied"),
                    "same.c": None, "still same.c": text("s"), "a/gone.c": None, "empty": "",
                    "b/new file.c": "x\ny\n", "unended.c": "b", "image": "\0b"},
           "Change all\n\n--- not a file\n+ a list\n@@ -1 +1 @@\n")
    return folder


@pytest.mark.parametrize("command", [
    "diff HEAD^", "diff HEAD^ -U0", "diff HEAD^ -W", "diff HEAD^ --no-prefix",
    "diff HEAD^ --binary --full-index", "diff HEAD^ --src-prefix=x/old/ --dst-prefix=new/",
    "diff HEAD^ --color=always --ws-error-highlight=all", "-c diff.mnemonicPrefix=true diff HEAD^",
    "-c core.quotePath=false -c diff.suppressBlankEmpty=true diff HEAD^", "show --stat -p",
    "show --color=always", "log -p -1 --oneline", "format-patch -1 --stdout",
    "format-patch -1 --stdout --attach"])
def test_every_form_of_git_gives_the_same_lines(read, repository, command):
    diff = git(repository, *command.split(), "--find-copies-harder")
    expected = sorted(EDITS + OTHERS + MOVES, key=str)
    assert read(diff) == expected
    assert read(b"\xef\xbb\xbf" + diff.replace(b"\n", b" \r\n")) == expected


def test_plain_diff_of_two_folders(read, repository, tmp_path):
    for name, revision in (("x.orig", "HEAD^"), ("x", "HEAD")):
        git(repository, "worktree", "add", "-q", "--detach", tmp_path / name, revision)
    diff = subprocess.run(["diff", "-ruN", "-x.git", "x.orig", "x"], cwd=tmp_path,
                          stdout=subprocess.PIPE).stdout
    files = read(diff)
    assert all(x in files for x in EDITS + OTHERS)


def test_a_diff_given_twice_counts_once(read, repository):
    diff = git(repository, "diff", "HEAD^", "--", "dos.c")
    assert read(diff * 2) == [edit_of("dos.c")]


@pytest.mark.parametrize("seed", range(4))
def test_a_series_in_either_order_has_the_numbers_of_its_ends(read, tmp_path, seed):
    chance, lines, name = random.Random(seed), list(range(1, 61)), "0.c"
    base = commit(tmp_path, {name: text("line", lines)})
    for step in range(1, 7):
        for edit in range(3):
            at = chance.randrange(len(lines))
            lines[at:at + chance.randrange(3)] = [1000 * step + 10 * edit + i
                                                  for i in range(chance.randrange(4))]
        commit(tmp_path, {name: text("line", lines)})
        if step % 3 == 0:
            commit(tmp_path, {name: None, (name := f"{step}.c"): text("line", lines)})
    for command in ("format-patch --stdout", "log -p", "log -p --reverse", "log -p -U0 --format="):
        (before, after), = read(git(tmp_path, *command.split(), f"{base}..HEAD"))
        assert (before[0], after[0]) == ("0.c", "6.c")
        assert [x for x in before[1] if x > 0] == [x for x in range(1, 61) if x not in lines]
        assert [x for x in after[1] if x > 0] == [i + 1 for i, x in enumerate(lines) if x > 60]


def test_what_cannot_be_used_is_refused_with_a_cure(read, repository, tmp_path):
    diff = git(repository, "diff", "HEAD^", "--", "dos.c")
    assert "without --stat" in read(git(repository, "diff", "HEAD^", "--stat"), 1)
    assert "no unified diff" in read(git(repository, "diff", "HEAD^", "--name-only"), 1)
    assert "line 6: " in read(git(repository, "diff", "HEAD^", "--word-diff", "--", "dos.c"), 1)
    assert "Save the diff as UTF-8" in read(diff.decode().encode("utf-16"), 1)
    assert "ends in the middle" in read(diff[:-20], 1)
    assert "limit of 64 MB" in read(diff + bytes(64 << 20), 1)
    context = run("diff", "-c", "original.c", "copy ä.c", cwd=repository, status=1).stdout
    assert "line 3: this is a context diff" in read(context.encode(), 1)

    commit(tmp_path, {"f.c": "base\n"})
    git(tmp_path, "branch", "other")
    commit(tmp_path, {"f.c": "ours\n"})
    git(tmp_path, "checkout", "-q", "other")
    commit(tmp_path, {"f.c": "theirs\n"})
    git(tmp_path, "merge", "main", check=False)
    commit(tmp_path, {"f.c": "both\n"})
    assert "git diff MERGE^ MERGE" in read(git(tmp_path, "show"), 1)


@pytest.mark.parametrize("name, cause", [
    ("missing", "No such file"), (".", "Is a directory"), (__file__, "no unified diff")])
def test_a_refusal_replaces_the_reports_of_an_earlier_job(built, tmp_path, name, cause):
    harness = built("rules", PLAIN)
    ci(tmp_path, harness, status=0, executions=50, flags=["--fail-on", "none"])
    done = ci(tmp_path, harness, status=1, flags=["--changed", tmp_path / name])
    assert cause in done.stdout and cause in done.junit.find("*/error").get("message")


@pytest.mark.parametrize("given", ["- < /dev/null", "<(true)", "/dev/null"])
def test_an_empty_diff_gets_a_note_and_the_job_goes_on(built, tmp_path, given):
    done = run("bash", "-c", f'"$@" --changed {given} -- "$0"', built("rules", PLAIN), FUZZ, "--ci",
               "--fail-on=none", "-s1", "-E50", "-j2", "-o", tmp_path)
    assert done.stdout.count("is fuzzed as usual") == 1
