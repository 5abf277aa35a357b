"""Seeded property tests. Each harness of tests/fuzz states what must hold of one parser for any
bytes; here it gets the same few thousand mutants of its seeds every time."""
import pytest

from front_support import counter
from support import FUZZ, ROOT, build, run

HARNESSES = ROOT / "tests" / "fuzz"
MUTANTS = 4000


@pytest.mark.parametrize("source", sorted(HARNESSES.glob("*.c")), ids=lambda source: source.stem)
def test_properties_hold(tmp_path, source):
    wrapper = [ROOT / "build" / path.relative_to(ROOT).with_suffix(".o")
               for path in (ROOT / "llvm_mode" / "wrapper").glob("*.c")]
    program = build(tmp_path, source, "-std=c11", "-D_GNU_SOURCE", f"-I{ROOT}", *wrapper,
                    ROOT / "build" / "libsp.a", "-ljansson", "-lxxhash", "-lz", "-lpcap", "-lm",
                    "-ldl")
    run(FUZZ, "--ci", "-i", HARNESSES / "seeds" / source.stem, "-o", tmp_path / "out", "-s", 1,
        "-E", MUTANTS, "-t", 10000, program, env={"AFL_SP_FEEDBACK": "none"})
    assert counter(tmp_path / "out" / "default", "execs_done") >= MUTANTS
