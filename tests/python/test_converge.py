"""septa converge, against exact solutions."""

import json
from math import cos, cosh, erf, exp, pi, sin, sinh, sqrt, tanh

import numpy as np
import pytest
from scipy.integrate import dblquad

import septa
from harness import CHECKOUT, DEVICE, Septa

CASES = CHECKOUT / "inputs/cases"


def kirchhoff(x, y):
    return (sqrt(1 + 24 * sin(pi * x) * sinh(pi * y) / sinh(pi)) - 1) / 4


def check(estimate, exact):
    error = abs(estimate["value"] - exact)
    assert error / 3 < estimate["error"] < 3 * error
    assert abs(estimate["extrapolated"] - exact) < error


SECONDS = 50e6 * 365.25 * 86400
EXACT = {
    "kirchhoff": ({"q": [0.3, 0.37]},
                  {"probes.centre.T": kirchhoff(0.5, 0.5), "probes.q.T": kirchhoff(0.3, 0.37),
                   "boundary_flux.T.ymax": 6 * cosh(pi) / sinh(pi),
                   "boundary_flux.T.xmin": -3 * tanh(pi / 2)}),
    "geotherm": ({}, {"probes.moho.T": 10 + 480 + 100 * (1 - 5 * exp(-4)),
                      "boundary_flux.T.xmin": -0.03 - 0.025 * (1 - exp(-4))}),
    "half-space": ({"q": [120e3]},
                   {"probes.q.T": 1300 * erf(120e3 / 2 / sqrt(1e-6 * SECONDS)),
                    "boundary_flux.T.xmin": -3.3 * 1300 / sqrt(pi * 1e-6 * SECONDS)}),
    "manufactured": ({"q": [0.61, 0.54, 0.9]},
                     {"probes.q.T": sin(2 * 0.61 + 3 * 0.54 - 1.5 * 0.9),
                      "boundary_flux.T.xmax": dblquad(
                          lambda z, y: 2 * exp(1 - y / 2 + z / 3) * cos(2 + 3 * y - 1.5 * z),
                          0, 0.8, 0, 1.2)[0]}),
}


@pytest.mark.parametrize("name", EXACT)
def test_an_estimate_is_within_a_factor_of_three_of_the_error(name):
    probes, exact = EXACT[name]
    estimates = septa.converge(CASES / f"{name}.yaml", device=DEVICE,
                               set={f"output.probes.{probe}": at for probe, at in probes.items()})
    for number, value in exact.items():
        check(estimates[number], value)


def test_fixed_steps_are_coarsened_with_the_grid():
    """All the error of a uniform decay is that of its steps."""
    case = {"grid": {"cells": [16], "size": [1]}, "time": {"end": 1, "step": 1 / 32},
            "scalars": {"c": {"conductivity": 1e-3, "initial": 1, "source": "-c"}},
            "solver": {"tolerance": 1e-12}}
    estimate = septa.converge(case, device=DEVICE)["fields.c.mean"]
    check(estimate, exp(-1))
    assert estimate["order"] == pytest.approx(2, abs=0.1)


def test_arrays_are_resampled_on_a_stretched_grid():
    faces = np.cumsum([0, *1.03 ** np.arange(50)])
    faces /= faces[-1]
    means = -np.diff(np.cos(pi * faces)) / np.diff(faces) * pi
    case = {"grid": {"cells": [50, 8], "size": [1, 1], "stretch": {"x": {"ratio": 1.03}}},
            "scalars": {"T": {"conductivity": 1, "source": np.tile(means, (8, 1)),
                              "boundaries": {"xmin": {"value": np.zeros(8)},
                                             "xmax": {"value": 0}}}}}
    check(septa.converge(case, device=DEVICE)["fields.T.mean"], 2 / pi)


def test_layers_stay_while_their_plan_and_its_lists_are_coarsened(tmp_path):
    """Two layers of a wedge, 10 (1 + x) thick. Rain flows to x = 0."""
    x = (np.arange(32) + 0.5) / 32
    rain = tmp_path / "rain.csv"
    rows = [f"1,1,{column},{1 / 32}\n" for column in range(1, 33)]
    rain.write_text("layer,row,column,rate\n" + "".join(rows))
    case = {"grid": {"cells": [32, 1, 2], "size": [1, 1],
                     "layers": {"top": 10 * (1 + x[None]), "bottoms": [5, 0]}},
            "flow": {"model": "darcy", "permeability": [np.ones((2, 1, 32)), 1, 1e7],
                     "exchanges": [{"name": "rain", "cells": rain}],
                     "boundaries": {"xmin": {"pressure": 0}}},
            "output": {"probes": {"a": [1, 0.5, 19.8]}}}
    estimates = septa.converge(case, device=DEVICE)
    check(estimates["probes.a.p"], (2 * np.log(2) - 1) / 10)
    assert estimates["exchanges.rain.rate"]["status"] == "exact"


@pytest.mark.parametrize("cells", [64, 80, 96, 128])
def test_cut_cells_that_agree_by_chance_do_not_hide_their_error(cells):
    case = {"grid": {"cells": [cells] * 2, "size": [2.2] * 2, "origin": [-1.1] * 2,
                     "solids": {"core": "x^2 + y^2 < 0.09", "shell": "x^2 + y^2 > 1"}},
            "scalars": {"T": {"conductivity": 1,
                              "boundaries": {"core": {"value": 1}, "shell": {"value": 0}}}}}
    estimate = septa.converge(case, device=DEVICE)["boundary_flux.T.core"]
    assert 1 / 3 < estimate["error"] / abs(estimate["value"] - 2 * pi / np.log(1 / 0.3)) < 3


def test_a_grid_that_loses_a_feature_is_left_out():
    """The drain holds no centre of 16 cells. It takes no water, so p = sin(πx) / π²."""
    drain = {"name": "dry", "where": "abs(x - 0.5) < 0.02", "conductance": 1, "stage": 9,
             "bottom": 9}
    case = {"grid": {"cells": [64], "size": [1]},
            "flow": {"model": "darcy", "permeability": 1, "source": "sin(pi*x)",
                     "exchanges": [drain], "boundaries": {"default": {"pressure": 0}}}}
    check(septa.converge(case, device=DEVICE)["fields.p.mean"], 2 / pi**3)


def test_a_force_that_is_zero_by_symmetry_is_not_extrapolated():
    estimates = septa.converge(CASES / "couette.yaml", device=DEVICE)
    assert estimates["forces.rod.x"]["status"] == estimates["forces.shell.y"]["status"] == "exact"
    assert "torques.rod" in repr(estimates)


CORNER = """
    grid: {cells: [64, 64], size: [1, 1]}
    scalars: {T: {conductivity: 1, boundaries: {ymax: {value: 1}, default: {value: 0}}}}
    output: {probes: {a: [0.5, 0.75]}}"""


def test_the_command_says_what_does_not_converge(tmp_path):
    """The flux at a jump in the boundary value grows as the logarithm of the cells."""
    program = Septa(tmp_path)
    case = program.write("corner.yaml", CORNER)
    table = program.call("converge", case, "--device", DEVICE).stdout

    estimates = json.loads((tmp_path / "results/corner/convergence.json").read_text())
    flux = estimates["boundary_flux.T.ymax"]
    assert (flux["extrapolated"], flux["error"], flux["status"]) == (None, None, "diverges")
    assert flux["spread"] == pytest.approx(3 * 4 / pi * np.log(2), rel=0.02)  # three halvings
    check(estimates["probes.a.T"], sum(4 / (pi * n) * sin(n * pi / 2) * sinh(0.75 * n * pi)
                                       / sinh(n * pi) for n in range(1, 99, 2)))
    rows = {line.split()[0]: line for line in table.splitlines()[1:]}
    assert list(rows) == ["probes.a.T", *(f"boundary_flux.T.{side}"
                                          for side in ("xmin", "xmax", "ymin", "ymax"))]
    assert "does not converge" in rows["boundary_flux.T.ymax"]
    own = septa.converge(case, tmp_path / "own", DEVICE)
    assert own == estimates == json.loads((tmp_path / "own/convergence.json").read_text())
    assert f"{own!r}\n" == table


@pytest.mark.parametrize("changes, words", [
    ({"grid.cells": [4, 4]}, "too small to be coarsened"),
    ({"time": {"end": 1, "max_steps": 3}}, "time.max_steps"),
    ({"grid.active": "abs(x - 0.5) < 0.01"}, "on the coarser grid of 32 x 32 cells"),
])
def test_a_study_that_cannot_be_made_says_why(tmp_path, changes, words):
    with pytest.raises(septa.Error, match=words):
        septa.converge(Septa(tmp_path).write("corner.yaml", CORNER), device=DEVICE, set=changes)
