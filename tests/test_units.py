"""Runs each cmocka program of tests/unit."""
import pytest

from support import ROOT, run


@pytest.mark.parametrize("name", sorted(p.stem for p in (ROOT / "tests/unit").glob("*_test.c")))
def test_unit(name, tmp_path):
    run(ROOT / "build/tests/unit" / name, cwd=tmp_path)
