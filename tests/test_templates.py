"""The CI templates' own commands, in shallow clones such as the services make."""
import re
import shutil

import pytest
import yaml

from ci_support import shell
from git_support import SETTINGS, commit, git
from support import ROOT, TARGETS, make_seeds

TEMPLATES = ROOT / "experimental" / "ci"
ZEROS = "0" * 40


def on_github(scratch, before, target):
    """The commands and variables of a push, or with `target` of a pull request."""
    text = yaml.safe_load((TEMPLATES / "github-actions.yml").read_text())
    assert "vars." not in str(text), "they are empty in pull requests from forks"
    steps = [x for x in text["jobs"]["fuzz"]["steps"] if "run" in x and x["name"] != "Build afl-sp"]
    (scratch / "afl-sp").symlink_to(ROOT)
    env = {"RUNNER_TEMP": str(scratch), "GITHUB_STEP_SUMMARY": str(scratch / "summary")}
    # Its expressions, with && and ||, mean what Python's do.
    context = {"github.event_name": "pull_request" if target else "push",
               "github.event.before": before, "github.base_ref": target[0] if target else "",
               "github.event.repository.default_branch": "main"}
    for name, value in (x for step in steps for x in step.get("env", {}).items()):
        expression = re.sub(r"github[\w.]+", lambda x: repr(context[x[0]]), value.strip("${}"))
        env[name] = eval(expression.replace("&&", "and").replace("||", "or"))
    return [x["run"] for x in steps], env


def on_gitlab(scratch, before, target):
    script = yaml.safe_load((TEMPLATES / "gitlab-ci.yml").read_text())["fuzz"]["script"]
    env = {"AFL_SP_DIR": str(ROOT), "CI_DEFAULT_BRANCH": "main", "CI_COMMIT_BEFORE_SHA": before}
    if target:
        env.update(CI_MERGE_REQUEST_TARGET_BRANCH_NAME=target[0], CI_COMMIT_BEFORE_SHA=ZEROS,
                   CI_MERGE_REQUEST_TARGET_BRANCH_SHA=target[1])
    return script, env


@pytest.fixture(params=[on_github, on_gitlab])
def service(request):
    return request.param


@pytest.fixture
def origin(tmp_path):
    commit(tmp_path / "origin", {"first": "1\n"})
    return tmp_path / "origin"


def add(origin, *names):
    return [commit(origin, {name: f"{name}\n"}) for name in names][-1]


def check_out(origin, depth):
    clone = origin.with_name("clone")
    git(origin.parent, "init", "-q", clone)
    git(clone, "remote", "add", "origin", origin.as_uri())
    git(clone, "fetch", "-q", *depth, "origin", git(origin, "rev-parse", "HEAD").decode().strip())
    git(clone, "checkout", "-q", "FETCH_HEAD")
    return clone


def changed(service, origin, before, target=None, depth=("--depth=1",)):
    """The files in the diff that the template makes for origin's HEAD."""
    script, env = service(origin.parent, before, target)
    clone = check_out(origin, depth)
    done = shell(" && ".join(x for x in script if not x.startswith(("afl-", "cat "))), cwd=clone,
                 env={**SETTINGS, **env})
    assert done.returncode == 0, done.stdout
    files = set(re.findall(r"^diff --git a/(\S+)", (clone / "change.diff").read_text(), re.M))
    assert files or "the diff is empty" in done.stdout
    return files


def test_a_push_gives_all_its_commits(service, origin):
    before, names = add(origin, "old"), [f"new{i}" for i in range(70)]
    add(origin, *names)
    assert changed(service, origin, before) == set(names)


def test_a_whole_clone_stays_whole(service, origin):
    add(origin, *(f"old{i}" for i in range(70)))
    git(origin, "checkout", "-qb", "topic")
    add(origin, "new")
    assert changed(service, origin, ZEROS, depth=()) == {"new"}
    assert not (origin.parent / "clone/.git/shallow").exists()


def test_the_first_push_of_all_gives_an_empty_diff(service, origin):
    assert changed(service, origin, ZEROS) == set()


def test_the_first_push_of_a_branch_leaves_out_what_main_did_since(service, origin):
    git(origin, "branch", "topic")
    add(origin, "theirs")
    git(origin, "checkout", "-q", "topic")
    add(origin, "a", "b")
    assert changed(service, origin, ZEROS) == {"a", "b"}


@pytest.mark.parametrize("is_gone", [False, True])
def test_a_rebased_branch_gives_its_own_work(service, origin, is_gone):
    git(origin, "branch", "topic")
    add(origin, "theirs")
    git(origin, "checkout", "-q", "topic")
    before = add(origin, "a", "b")
    git(origin, "rebase", "-q", "main")
    assert changed(service, origin, "1" * 40 if is_gone else before) == {"a", "b"}


def test_a_force_push_to_main_gives_what_differs(service, origin):
    before = add(origin, "kept", "dropped")
    git(origin, "reset", "-q", "--hard", "HEAD^")
    add(origin, "new")
    assert changed(service, origin, before) == {"dropped", "new"}


def test_a_pull_request_gives_all_its_commits_and_none_of_its_base(service, origin):
    git(origin, "checkout", "-qb", "topic")
    before = add(origin, "a")
    add(origin, "b")
    git(origin, "checkout", "-qb", "release", "main")
    base = add(origin, "theirs")
    git(origin, "checkout", "-q", "--detach")
    git(origin, "merge", "-q", "--no-edit", "topic")
    assert changed(service, origin, before, ("release", base)) == {"a", "b"}


def test_a_finding_fails_the_job_and_is_published(service, origin, tmp_path):
    before = add(origin, "old")
    (origin / "fuzz").mkdir()
    make_seeds(origin / "fuzz", b"!h")
    shutil.copy(TARGETS / "tools/bugs.c", origin / "fuzz/harness.c")
    add(origin, "README")
    script, env = service(tmp_path, before, None)
    clone = check_out(origin, ["--depth=1"])
    done = shell("\n".join([f'PATH="{ROOT}:$PATH"', *(f"{x} || status=$?" for x in script),
                            "exit $status"]), cwd=clone, env={**SETTINGS, **env})
    assert done.returncode == 2 and "./harness fuzz-out/default/triage/000/input" in done.stdout
    template = TEMPLATES / ("github-actions.yml" if service is on_github else "gitlab-ci.yml")
    report, = re.findall(r"(?:sarif_file|junit): (.*)", template.read_text())
    assert "heap-buffer-overflow" in (clone / report).read_text()
    summary = env.get("GITHUB_STEP_SUMMARY", "fuzz-out/default/triage/summary.md")
    assert re.search("(?s)heap-buffer-overflow.*### Changed lines", (clone / summary).read_text())
