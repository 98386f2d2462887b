"""The shipped swirl, whose flow reverses and so brings the dye back to where it started."""

import numpy as np
from pytest import approx

from harness import CHECKOUT


def unwind(septa, cells):
    """The dye at the start, and at the end."""
    results = septa.run(CHECKOUT / "inputs/cases/swirl.yaml", f"parameters.n={cells}",
                        "parameters.period=1", output=f"out-{cells}")
    x, y = np.meshgrid(results["x"], results["y"])
    return np.exp(-2 * ((x - 0.5) ** 2 + (y - 0.75) ** 2) / 0.15 ** 2), results["dye"]


def test_limited_advection_conserves_the_dye_and_makes_no_new_extremes(septa):
    start, end = unwind(septa, 24)

    assert end.sum() == approx(start.sum(), rel=1e-12)
    assert end.min() > -1e-14 and end.max() < start.max()


def test_the_dye_returns_with_an_error_of_second_order(septa):
    coarse, fine = (np.abs(np.subtract(*unwind(septa, cells))).mean() for cells in (48, 96))

    assert np.log2(coarse / fine) > 1.7  # a limiter is of first order at the peak
