"""Changes to a case that must not change its answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

GRID = "grid: {cells: [11, 9, 7], size: [L, 2*L, 0.5*L], stretch: {z: {ratio: 1.2}}}"
HEAT = f"""
    parameters: {{datum: 0, L: 1, k: 1}}
    {GRID}
    scalars:
      T:
        conductivity: k*exp(2*noise(1))
        initial: datum
        boundaries: {{xmin: {{value: datum + 1}}, ymax: {{transfer: 3*k/L, ambient: datum - 1}}}}
"""
GROUNDWATER = f"""
    parameters: {{datum: 0, L: 1, k: 1}}
    {GRID}
    flow:
      model: darcy
      permeability: k*exp(2*noise(1))
      storage: 1
      initial: datum
      boundaries: {{xmin: {{pressure: datum + 1}}, ymax: {{transfer: 3*k/L, ambient: datum - 1}}}}
"""


@pytest.mark.parametrize("case, field, budget", [(HEAT, "T", "T"), (GROUNDWATER, "p", "flow")],
                         ids=["heat", "groundwater"])
@pytest.mark.parametrize("time", [[], ["time={end: 0.02, scheme: implicit, tolerance: 1e-3}"]],
                         ids=["steady", "transient"])
def test_adding_1000_changes_no_difference(septa, case, field, budget, time):
    # A loose solve: if the datum entered the residual, the error would grow a thousandfold.
    low, high = (septa.run(case, *time, "solver.tolerance=1e-5", f"parameters.datum={datum}",
                           output=f"at{datum}") for datum in (0, 1000))

    assert np.ptp(low[field]) > 0.5
    assert_allclose(high[field] - 1000, low[field], rtol=0, atol=1e-7)
    assert high.summary["steps"] == low.summary["steps"]
    assert high.summary["solves"][field]["iterations"] == low.summary["solves"][field]["iterations"]
    assert high.summary["boundary_flux"][budget] == pytest.approx(
        low.summary["boundary_flux"][budget], rel=1e-6)


@pytest.mark.parametrize("preconditioner", ["fsai", "ic0", "fsai+ic0", "line", "jacobi"])
def test_units_change_neither_the_answer_nor_the_iterations(septa, preconditioner):
    def solve(length, conductivity):
        return septa.run(HEAT, f"parameters.L={length}", f"parameters.k={conductivity}",
                         f"solver={{method: cg, preconditioner: {preconditioner}}}",
                         output=f"{length}_{conductivity}")

    plain = solve(1, 1)
    iterations = plain.summary["solves"]["T"]["iterations"]
    assert iterations > 5
    for length, conductivity in [(1e12, 1e12), (1e-12, 1e-12), (1e12, 1e-12)]:
        scaled = solve(length, conductivity)
        assert scaled.summary["solves"]["T"]["iterations"] == iterations
        assert_allclose(scaled["T"], plain["T"], rtol=0, atol=1e-7)
        assert scaled.summary["boundary_flux"]["T"]["xmin"] / (length * conductivity) == (
            pytest.approx(plain.summary["boundary_flux"]["T"]["xmin"], rel=1e-6))


@pytest.mark.parametrize("time", [[], ["time={end: 0.1, step: 0.02}"]], ids=["steady", "transient"])
def test_what_inactive_cells_hold_changes_nothing(septa, time):
    case = """
        grid: {cells: [9, 7], size: [1, 1], active: {file: active.txt}, thickness: {file: data.txt}}
        scalars:
          T:
            conductivity: {file: data.txt}
            capacity: {file: data.txt}
            source: {file: data.txt}
            initial: {file: data.txt}
            boundaries: {default: {value: x}}
        output: {probes: {beside_the_hole: [0.32, 0.5]}}
    """
    active = np.ones((7, 9))
    active[2:5, 3:5] = active[0, :2] = 0
    septa.write_numbers("active.txt", active)
    data = np.random.default_rng(2).uniform(1, 5, active.shape)

    def solve(filler):
        septa.write_numbers("data.txt", np.where(active, data, filler))
        return septa.run(case, *time, output=f"filled{filler}")

    plain = solve(1)
    assert_array_equal(np.isfinite(plain["T"]), active)
    for filler in (-1, 1e30, np.nan):
        filled = solve(filler)
        assert_array_equal(filled["T"], plain["T"])
        for key in ("probes", "fields", "boundary_flux", "balance"):
            assert filled.summary[key] == plain.summary[key]
