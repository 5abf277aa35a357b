"""Long work shows its progress. The target sleeps, so the work is long on any machine."""
import re
import subprocess

import pytest

from support import FUZZ, ROOT, TARGETS, build, environment, make_seeds

SLOW, CRASH = b"2400", b"2400!"


@pytest.fixture(scope="module")
def sleepy(tmp_path_factory):
    return build(tmp_path_factory.mktemp("sleepy"), TARGETS / "tools" / "sleepy.c")


def until(pattern, folder, *command, stream):
    """Reads one stream of the command up to a line that matches, and stops the command there."""
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), env=environment(), cwd=folder, text=True,
                          **streams) as process:
        found = any(re.match(pattern, line) for line in getattr(process, stream))
        process.terminate()
        process.communicate()
    return found


@pytest.mark.parametrize("command, seeds, stream, line", [
    ("afl-cmin -i seeds -o out", [SLOW], "stdout", "Ran 0 of 1 inputs"),
    ("afl-cmin -T 2 -i seeds -o out", [SLOW] * 65, "stdout", r"Ran \d of 65 inputs"),
    ("afl-showmap -i seeds -o out", [SLOW], "stdout", "Ran 0 of 1 inputs"),
    ("afl-tmin -t 9000 -i seeds/seed0 -o out", [CRASH], "stderr", "Minimizing: .* 5 bytes left"),
    ("afl-sp-replay -i seeds/seed0", [SLOW], "stderr", "Replaying: "),
    ("afl-fuzz -t 9000 -E 1 -i seeds -o out", [SLOW], "stdout", "Running the seeds: "),
    ("afl-fuzz -t 9000 -E 1 --ci -i seeds -o out", [CRASH], "stdout", "Examining a finding: "),
])
def test_a_program_speaks_during_a_long_run(tmp_path, sleepy, command, seeds, stream, line):
    make_seeds(tmp_path, *seeds)
    program, *flags = command.split()
    assert until(f"    {line}", tmp_path, ROOT / program, *flags, "--", sleepy, stream=stream)


@pytest.mark.parametrize("flags, line", [
    ("-merge=1 . seeds", "Ran "),
    ("-minimize_crash=1 -runs=1 seeds/seed0", "Minimizing: "),
    ("-runs=1 seeds", "Running the seeds: "),
])
def test_libfuzzers_commands_speak_on_stderr(tmp_path, sleepy, flags, line):
    make_seeds(tmp_path, CRASH)
    assert until(f"    {line}", tmp_path, sleepy, *flags.split(), stream="stderr")


@pytest.mark.parametrize("command", [
    [ROOT / "afl-showmap", "-q"], ["env", "AFL_QUIET=1", FUZZ, "-t", 9000, "-V", 3]])
def test_quiet_flags_hold(tmp_path, sleepy, command):
    make_seeds(tmp_path, SLOW)
    assert not until("    R", tmp_path, *command, "-i", "seeds", "-o", "out", "--", sleepy,
                     stream="stdout")
