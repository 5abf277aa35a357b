"""A rewound run must be the run of a fresh process, wherever it went on from."""
import functools
import os
import platform
import random
import re

import pytest

from executor import ALL, COMPARES, FORKED, PLANNED, TRACE, Executor, Workshop, processes_in
from support import CC, CXX, TARGETS, run, wait_until

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 rewinds")

SOURCES = TARGETS / "rewind"
UNDONE = "brfBmMupzgocdDsxRhkvvFSPaeUnNLi"
SAVED_IN_THE_MIDDLE = "brBvvSPaenNi"


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")

    @functools.cache
    def compile_once(source, *flags):
        program = folder / f"{source}{len(list(folder.iterdir()))}"
        run(CXX if source.endswith(".cpp") else CC, "-O1", "-w", SOURCES / source, *flags, "-lm",
            "-o", program)
        return program

    compile_once.drive = Workshop(folder)["drive"]
    return compile_once


@pytest.fixture
def start(compiled, tmp_path):
    opened = []
    (tmp_path / "data").write_bytes(random.Random(0).randbytes(20000))
    os.symlink(compiled("library.c", "-shared", "-fPIC"), tmp_path / "library.so")

    def start_executor(program, *arguments, settings=(), env=None):
        opened.append(Executor(compiled.drive, tmp_path, "-r", *settings, program, *arguments,
                               env=env))
        # The heap is made ready after the first rewound run, which moves what is allocated later.
        opened[-1].run(b"", b"", b"")
        return opened[-1]

    yield start_executor
    for executor in opened:
        executor.close()
    wait_until(lambda: not processes_in(tmp_path), "all processes to end")


def calls(rng, letters, count, least=0):
    return b"".join(bytes([ord(rng.choice(letters)), rng.randrange(least, 256)])
                    for _ in range(count))


def facts(results):
    return [(x.input, x.outcome, x.signal, x.exit_code, x.hits) for x in results]


def run_both_ways(ex, inputs, output=None):
    """Checks that they agree, and returns the share of the inputs that were rewound."""
    results, written = [], []
    for flags in (ALL, ALL | FORKED):
        if output:
            output.write_bytes(b"")
        results.append(ex.run(*inputs, flags=flags))
        written.append(output and output.read_text())
    rewound, fresh = results
    assert len(fresh) == len(inputs) and not any(x.rewound for x in fresh)
    for ours, true in zip(facts(rewound), facts(fresh), strict=True):
        assert ours == true
    assert written[0] == written[1] and (not output or written[0])
    return sum(x.rewound for x in rewound) / len(inputs)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("flags", [(), ("-static",), ("-fsanitize=address,undefined",)])
def test_random_programs_of_calls_do_the_same_rewound_as_fresh(start, compiled, tmp_path, flags, seed):
    rng = random.Random(seed)
    letters = UNDONE.replace("L", "") if "-static" in flags else UNDONE
    start_up = calls(rng, letters.replace("M", ""), seed * 6, least=1)
    inputs = [calls(rng, letters, rng.randrange(30)) +
              (calls(rng, "!q", 1) + calls(rng, letters, 4)) * (rng.random() < 0.06)
              for _ in range(150)]
    ex = start(compiled("chaos.c", *flags), os.fsdecode(start_up), *["@@"] * (seed % 2),
               env={"OUTPUT": "1"} if seed % 4 < 2 else None)
    assert run_both_ways(ex, inputs, tmp_path / "output" if seed % 4 < 2 else None) > 0.7


def family(rng, prefix, tail, count=60):
    """Inputs that add to the prefix, or go back a little first."""
    return [prefix[:len(prefix) - 2 * rng.choice([0, 0, 0, 1, 3, 20])] + tail()
            for _ in range(count)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("flags", [(), ("-fsanitize=address,undefined",)])
def test_so_do_those_that_go_on_from_the_middle(start, compiled, flags, seed):
    rng = random.Random(seed)
    letters = SAVED_IN_THE_MIDDLE.replace("i", "i" * (seed == 3)) + "w" * 12
    inputs = family(rng, calls(rng, letters, 60), lambda: calls(rng, UNDONE, rng.randrange(4)), 150)
    ex = start(compiled("chaos.c", *flags), "v1", *["@@"] * (seed % 2))
    assert run_both_ways(ex, inputs) > 0.7
    assert ex.info().resumed > 10
