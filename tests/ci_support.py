"""Jobs under --ci, and what they leave behind."""
import functools
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import CC, FUZZ, TARGETS, make_seeds, run

SOURCES = TARGETS / "ci"
ASAN = "-fsanitize=fuzzer,address"
PLAIN = "-fsanitize=fuzzer"


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Builds each program of targets/ci once for each set of flags."""
    @functools.cache
    def build(name, *flags, compiler=CC):
        program = tmp_path_factory.mktemp(name) / name
        run(compiler, "-w", "-g", "-O1", *flags, SOURCES / f"{name}.c", "-o", program)
        return program
    return build


def groups(instance):
    path = Path(instance) / "triage" / "summary.json"
    return json.loads(path.read_text())["groups"] if path.exists() else []


def shell(command, **keywords):
    return run("sh", "-c", command, status=None, **keywords)


def read_reports(done, instance):
    """Adds the reports to the result, and checks that they agree with the exit status."""
    done.instance = instance
    done.suites = ElementTree.parse(instance / "triage" / "junit.xml").getroot()
    done.junit = done.suites[0]
    done.sarif, = json.loads((instance / "triage" / "crashes.sarif").read_bytes())["runs"]
    failures, errors = (len(done.suites.findall(f"*/*/{tag}")) for tag in ("failure", "error"))
    assert failures == sum(int(suite.get("failures")) for suite in done.suites)
    assert all(int(suite.get("tests")) == len(suite) for suite in done.suites)
    assert failures == sum(result["level"] == "error" for result in done.sarif["results"])
    assert done.sarif["invocations"][0]["executionSuccessful"] == (not errors)
    assert {0: not failures and not errors, 1: errors, 2: failures}[done.returncode]
    assert (instance / "triage" / "summary.md").read_text().startswith(
        "## Fuzzing " + ("passed", "did not run", "failed")[done.returncode])
    return done


def ci(folder, *target, status, seeds=(), executions=2000, flags=(), env=None):
    """`seeds=None` leaves out -i, and `executions=None` leaves out -E."""
    out = Path(folder) / "out"
    start = [] if seeds is None else ["-i", make_seeds(folder, *seeds)]
    budget = [] if executions is None else ["-s", 1, "-E", executions]
    done = run(FUZZ, "--ci", *start, "-o", out, *budget, *flags, "--", *target, env=env,
               status=status)
    return read_reports(done, out / "default")
