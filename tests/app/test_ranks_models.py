"""Each model through the program itself. tests/ranks compares far more, on every kind of split."""

import numpy as np
import pytest

from harness import CHECKOUT

CASES = CHECKOUT / "tests/ranks/cases"


@pytest.mark.parametrize("name, fields, tolerance", [
    ("masked", "T", 1e-8), ("vortices", "uvwpC", 1e-11), ("obstacle", "uvpT", 1e-8),
    ("aquifer", "pC", 1e-7), ("mantle", "uvpT", 1e-7), ("stirred", "C", 1e-11)])
def test_several_ranks_agree_with_one(septa, name, fields, tolerance):
    case = CASES / f"{name}.yaml"
    alone = septa.run(case, output="1")
    assert alone.summary["ranks"] == 1

    for ranks in (2, 3, 5):
        shared = septa.run(case, output=str(ranks), ranks=ranks)

        assert shared.summary["ranks"] == ranks
        assert list(shared.history) == list(alone.history)
        for field in fields:
            np.testing.assert_allclose(shared[field], alone[field], rtol=0,
                                       atol=tolerance * np.nanmax(np.abs(alone[field])))


def test_too_many_ranks_are_refused(septa):
    case = "grid: {cells: [5], size: [1]}\nscalars: {T: {conductivity: 1}}"

    stderr = septa.run(case, ranks=3, status=2).stderr

    assert stderr.count("a grid of 5 cells cannot be shared among 3 ranks") == 1
    assert "Use 2 ranks" in stderr
    assert not (septa.folder / "out").exists()
