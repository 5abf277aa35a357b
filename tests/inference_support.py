"""What the tests of state inference share."""
from support import FUZZ, TARGETS, fuzz, run, saved, state

STATE = TARGETS / "state"
UNTIL_CRASH = {"AFL_BENCH_UNTIL_CRASH": "1"}
OFF = {"AFL_SP_FEEDBACK": "none"}


def solve(folder, program, executions, env=None, seeds=()):
    """Fuzzes until the first crash, which must be a real one."""
    done = fuzz(folder, program, executions=executions, seeds=seeds,
                env={**UNTIL_CRASH, **(env or {})})
    crashes = saved(done.instance, "crashes")
    assert crashes, done.stdout
    assert "deadly signal" in run(program, crashes[0], status=77).stdout
    return done


def resume(folder, program, executions, env=None):
    return run(FUZZ, "-i", "-", "-o", folder / "out", "-s", 2, "-E", executions, "--", program,
               env=env)


def inferred(instance):
    return [each for each in state(instance)["feedbacks"] if not each["annotation"]]


def variables(instance):
    return {each["name"]: each for each in state(instance)["variables"]}
