"""Inverts a 3-D pole-pole resistivity survey for the conductivity of every cell.

    python resistivity.py [ELECTRODES ALONG A SIDE] [ITERATIONS]

Each electrode of a square array takes the current in turn, and all others measure the potential.
The "measured" data comes from a conductive block under the array.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from scipy.optimize import minimize

import septa

Array = NDArray[np.float64]
SPACING = 2.0  # metres between electrodes, which is two cells
PADDING = [1.6**n for n in range(1, 6)]
DAMPING = 1e-5


def ground(side: int) -> dict[str, Any]:
    across = PADDING[::-1] + [1.0] * (2 * side) + PADDING
    down = PADDING[::-1] + [1.0] * side
    half, depth = sum(across) / 2, sum(down)
    places = SPACING * (np.arange(side) - (side - 1) / 2)
    # Far away the potential falls as 1/r, which a transfer condition states.
    far = {name: {"transfer": f"0.01*{distance}/(x^2 + y^2 + z^2)", "ambient": 0}
           for name, distance in [("default", half), ("zmin", depth)]}
    return {
        "grid": {"cells": [len(across), len(across), len(down)], "origin": [-half, -half, -depth],
                 "stretch": {"x": {"widths": across}, "y": {"widths": across},
                             "z": {"widths": down}}},
        "fields": {"m": 0},
        "scalars": {"V": {"conductivity": "0.01*exp(m)",
                          "boundaries": {**far, "zmax": {"flux": 0}}}},
        "output": {"probes": {f"e{i}_{j}": [x, y, 0] for i, x in enumerate(places)
                              for j, y in enumerate(places)}},
    }


def invert(side: int = 6, iterations: int = 25) -> tuple[Array, Array, float]:
    """The true log conductivity, the one that was found, and the share of the misfit left."""
    case = ground(side)
    electrodes = case["output"]["probes"]
    simulation = septa.Simulation(case)
    cells = simulation.fields
    z, y, x = np.meshgrid(cells.z, cells.y, cells.x, indexing="ij")
    truth = np.log(10.0) * ((abs(x - 1) < 1) & (abs(y) < 2) & (abs(z + 2) < 1))

    def potentials(source: str) -> dict[str, float]:
        simulation.set("scalars.V.point_sources", [{"at": electrodes[source], "rate": 1}])
        probes = simulation.solve().summary["probes"]
        return {f"{name}.V": probe["V"] for name, probe in probes.items() if name != source}

    simulation.set("fields.m", truth)
    measured = {source: potentials(source) for source in electrodes}

    def smooth(values: Array) -> Array:
        """The model is a blur of the unknowns. This operator is its own transpose."""
        blurred: Array = gaussian_filter(values.reshape(truth.shape), 0.8, mode="constant")
        return blurred

    def cost(values: Array) -> tuple[float, Array]:
        simulation.set("fields.m", smooth(values))
        misfit, slope = 0.0, np.zeros(truth.shape)
        for source in electrodes:
            found = potentials(source)
            miss = {column: np.log(found[column] / measured[source][column]) for column in found}
            misfit += sum(m**2 for m in miss.values()) / 2
            slope += simulation.gradient({column: miss[column] / found[column] for column in found},
                                         wrt="m")
        return (misfit + DAMPING * float(values @ values),
                smooth(slope).ravel() + 2 * DAMPING * values)

    start = np.zeros(truth.size)
    best = minimize(cost, start, jac=True, method="L-BFGS-B", options={"maxiter": iterations})
    return truth, smooth(best.x), (best.fun - DAMPING * best.x @ best.x) / cost(start)[0]


if __name__ == "__main__":
    true_model, found_model, left = invert(*map(int, sys.argv[1:]))
    contrast = np.exp(found_model[true_model > 0].mean())
    print(f"{left:.1%} of the misfit is left. The block is found to conduct "
          f"{contrast:.1f} times as well as its host (truly 10).")
