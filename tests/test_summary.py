"""A job's summary in Markdown, as GitHub's own parser reads it, and what it says of a diff."""
import shutil
from xml.etree import ElementTree

from ci_support import PLAIN, ci, groups, shell
from git_support import commit, git
from support import FUZZ, TARGETS, build, fuzz, run

MARKUP = "``<img src=x>` [a](b) | *c* www.example.org ##[error]\n::error::d\n# e"
OUR_TAGS = {"page", "h2", "h3", "p", "code", "pre", "strong", "ul", "li"}


def page_of(instance):
    html = run("cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough",
               instance / "triage/summary.md").stdout
    page = ElementTree.fromstring(f"<page>{html}</page>")
    assert {x.tag for x in page.iter()} <= OUR_TAGS
    return page


def words_of(instance):
    return "".join(page_of(instance).itertext())


def diff_of(folder, *names):
    commit(folder / "repository", {name: "one\ntwo\n" for name in names})
    (folder / "pr.diff").write_bytes(git(folder / "repository", "show"))
    return ["--changed", folder / "pr.diff"]


def test_a_finding_comes_with_a_command_that_reproduces_it(tmp_path):
    harness = build(tmp_path, TARGETS / "tools/bugs.c", "-g", "-fsanitize=address")
    harness = shutil.copy(harness, tmp_path / MARKUP.replace("\n", ""))
    done = ci(tmp_path, harness, status=2, seeds=[b"x", b"!h"])
    page = page_of(done.instance)
    assert page.find("p/strong/code").text == groups(done.instance)[0]["title"]
    assert page.find("p/code").text == harness.name
    assert "heap-buffer-overflow" in shell(page.find("pre/code").text).stdout

    again = ci(tmp_path, harness, status=2, flags=diff_of(tmp_path, "f.c"))
    for text in (again.stdout, words_of(again.instance), again.suites[1][0][0].get("message")):
        assert "changed lines (2) were not run" in text and "no target" not in text

    passed = ci(tmp_path, harness, status=0, executions=200, flags=["--fail-on", "none"])
    assert "which fails no job" in words_of(passed.instance)


def test_paths_stay_text_and_files_in_no_target_are_named(built, tmp_path):
    done = ci(tmp_path, built("rules", PLAIN), status=0, executions=50,
              flags=["--fail-on", "none", *diff_of(tmp_path, MARKUP, "README")])
    places = "README, " + MARKUP.replace("\n", "?")
    assert page_of(done.instance).findall("p/code")[-1].text == places
    assert done.suites[1].find("*[@name='files without code']/skipped").get("message") \
        .endswith(f": 4, in {places}")
    assert "No changed line ran" in done.stdout and "README" in done.stdout
    assert "##[" not in done.stdout and "\n::" not in done.stdout
    assert done.stdout.splitlines()[-1].startswith("[+] Passed")


def test_a_run_without_ci_tells_of_the_lines_and_removes_the_summary(built, tmp_path):
    harness = built("rules", PLAIN)
    done = ci(tmp_path, harness, status=0, executions=50, flags=["--fail-on", "none"])
    assert "Changed" not in words_of(done.instance) and len(done.suites) == 1
    plain = fuzz(tmp_path, harness, executions=50, flags=diff_of(tmp_path, "f.c"),
                 env={"AFL_AUTORESUME": "1"})
    assert plain.stdout.count("No changed line ran") == 1
    assert not (done.instance / "triage/summary.md").exists()


def test_the_cause_of_a_refusal_stays_text(tmp_path):
    run(FUZZ, "--ci", "-o", tmp_path, "-t", MARKUP, "target", status=1)
    assert MARKUP in page_of(tmp_path / "default").find("pre/code").text
