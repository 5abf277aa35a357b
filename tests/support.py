"""What the end-to-end tests share: building targets, running programs, reading results."""
import json
import os
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGETS = ROOT / "tests" / "targets"
TESTCASES = ROOT / "testcases"
FUZZ = ROOT / "afl-fuzz"
CC = ROOT / "afl-sp-cc"
CXX = ROOT / "afl-sp-c++"

# Only a guard against a test that never ends; budgets are counted in executions.
PATIENCE = 600


def environment(extra=None):
    """The caller's environment, less any settings that would change a result."""
    clean = {name: value for name, value in os.environ.items()
             if not name.startswith(("AFL_", "IJON_", "MAKE")) and "SAN_OPTIONS" not in name}
    return {**clean, "AFL_NO_AFFINITY": "1", **(extra or {})}


def run(*command, env=None, status=0, **keywords):
    """Runs a command with stderr joined to stdout; `status=None` accepts any exit."""
    if "input" not in keywords:
        keywords.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run([str(word) for word in command], env=environment(env), text=True,
                          errors="replace", stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          timeout=PATIENCE, **keywords)
    assert status is None or done.returncode == status, \
        f"{command} exited with {done.returncode}:\n{done.stdout[-4000:]}"
    return done


def build(folder, source, *flags, harness=True, env=None):
    """Compiles one source file with our compiler and returns the program."""
    program = Path(folder) / Path(source).stem
    compiler = CC if Path(source).suffix == ".c" else CXX
    driver = ["-fsanitize=fuzzer"] if harness else []
    run(compiler, "-O2", *driver, source, *flags, "-o", program, env=env)
    return program


def make_seeds(folder, *contents):
    seeds = Path(folder) / "seeds"
    seeds.mkdir(exist_ok=True)
    for number, content in enumerate(contents or [b"a"]):
        (seeds / f"seed{number}").write_bytes(content)
    return seeds


def fuzz(folder, *target, executions, seeds=(), flags=(), seed=1, env=None, status=0):
    """Fuzzes repeatably into folder/out; `.instance` of the result is the instance's folder."""
    out = Path(folder) / "out"
    done = run(FUZZ, "-i", make_seeds(folder, *seeds), "-o", out, "-s", seed, "-E", executions,
               *flags, "--", *target, env=env, status=status)
    done.instance = out / "default"
    return done


def saved(instance, shelf):
    return sorted((Path(instance) / shelf).glob("id:*"))


def stats(instance):
    lines = (Path(instance) / "fuzzer_stats").read_text().splitlines()
    return {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}


def state(instance):
    return json.loads((Path(instance) / "sp_state.json").read_text())


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
