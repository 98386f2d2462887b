"""Calibrates an aquifer's conductivity, cell by cell, to the heads in observation wells.

    python calibrate.py [CELLS]

The "measured" heads come from a known field, so that the result can be judged.
"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

import septa

Array = NDArray[np.float64]
SIZE = 1000.0  # metres; times are in days
SMOOTHING = 1e-4


def aquifer(cells: int) -> dict[str, Any]:
    places = np.linspace(0.1, 0.9, 6) * SIZE
    return {
        "grid": {"cells": [cells, cells], "size": [SIZE, SIZE], "thickness": 20},
        "fields": {"log_k": 0},
        "flow": {"model": "darcy", "permeability": "10*exp(log_k)", "source": 2e-5,
                 "boundaries": {"xmin": {"pressure": 50}, "xmax": {"pressure": 45}},
                 "wells": [{"name": "W", "at": [640, 430], "radius": 0.2, "rate": -800}]},
        "output": {"probes": {f"o{i}{j}": [x, y] for i, x in enumerate(places)
                              for j, y in enumerate(places)}},
    }


def roughness(field: Array) -> tuple[float, Array]:
    """Half the sum of the squared steps between neighbours, and its gradient."""
    steps = [np.diff(field, axis=axis) for axis in range(field.ndim)]
    slopes = [np.diff(step, axis=axis, prepend=0, append=0) for axis, step in enumerate(steps)]
    return sum(float(np.sum(step**2)) for step in steps) / 2, -np.sum(slopes, axis=0)


def calibrate(cells: int = 64) -> tuple[Array, Array, float]:
    """The true field, the one that was found, and the root mean square misfit of its heads."""
    simulation = septa.Simulation(aquifer(cells))
    x, y = np.meshgrid(simulation.fields.x / SIZE, simulation.fields.y / SIZE)
    truth = np.sin(2 * np.pi * x) * np.cos(np.pi * y)

    def heads(log_k: Array) -> dict[str, float]:
        probes = simulation.set("fields.log_k", log_k).solve().summary["probes"]
        return {f"{name}.p": probe["p"] for name, probe in probes.items()}

    measured = heads(truth)

    def misses(log_k: Array) -> dict[str, float]:
        return {column: head - measured[column] for column, head in heads(log_k).items()}

    def cost(values: Array) -> tuple[float, Array]:
        log_k = values.reshape(truth.shape)
        miss = misses(log_k)
        # The gradient of half the sum of squares is that of the heads, weighted by their misses.
        slope = simulation.gradient(miss, wrt="log_k")
        penalty, penalty_slope = roughness(log_k)
        return (sum(m**2 for m in miss.values()) / 2 + SMOOTHING * penalty,
                np.ravel(slope + SMOOTHING * penalty_slope))

    best = minimize(cost, np.zeros(truth.size), jac=True, method="L-BFGS-B",
                    bounds=[(-5, 5)] * truth.size, options={"maxiter": 300})
    found = best.x.reshape(truth.shape)
    return truth, found, float(np.sqrt(np.mean(np.square(list(misses(found).values())))))


if __name__ == "__main__":
    true_field, found_field, misfit = calibrate(*map(int, sys.argv[1:]))
    correlation = np.corrcoef(true_field.ravel(), found_field.ravel())[0, 1]
    print(f"The heads are met to {1e3 * misfit:.1f} mm, and the field's correlation with the true "
          f"one is {correlation:.2f}.")
