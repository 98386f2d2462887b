"""The potential near a point source, against 1/r and the method of images."""

import itertools

import numpy as np
import pytest

import septa
from harness import DEVICE

DIRECTIONS = np.array([d for d in itertools.product([-1, -0.4, 0, 0.7, 1], repeat=3) if any(d)])
DIRECTIONS /= np.linalg.norm(DIRECTIONS, axis=1, keepdims=True)


def pole(at):
    return "1/(4*pi*sqrt((x - ({}))^2 + (y - ({}))^2 + (z - ({}))^2))".format(*at)


def potentials(grid, conductivity, sources, boundaries, places):
    case = {"grid": grid, "output": {"probes": {f"p{n}": at for n, at in enumerate(places)}},
            "scalars": {"V": {"conductivity": conductivity, "boundaries": boundaries,
                              "point_sources": [{"at": at, "rate": q} for at, q in sources]}}}
    summary = septa.run(case, device=DEVICE).summary
    assert summary["balance"]["V"] < 1e-6
    return np.array([probe["V"] for probe in summary["probes"].values()])


@pytest.mark.parametrize("at", [(0, 0, 0), (0.5, 0.5, 0.5), (0.5, 0, 0), (0.2, 0.35, -0.1)])
@pytest.mark.parametrize("cells", [[24, 24, 24], [24, 30, 72]])
def test_a_pole_is_right_two_cells_away(at, cells):
    grid = {"cells": cells, "size": [24] * 3, "origin": [-12] * 3}
    for distance in (2, 4):
        found = potentials(grid, 5, [(at, 5)], {"default": {"value": pole(at)}},
                           at + distance * DIRECTIONS)
        np.testing.assert_allclose(found * 4 * np.pi * distance, 1, rtol=0.01)


GROUND = {"cells": [56, 40, 24], "size": [240, 240, 120], "origin": [-120, -120, -120],
          "stretch": {"x": {"fine": [-8, 8], "growth": 1.2}, "y": {"fine": [-2, 2], "growth": 1.2},
                      "z": {"fine": [-4, 0], "growth": 1.2}}}
FAR = {"default": {"value": 0}, "zmax": {"flux": 0}}


@pytest.mark.parametrize("cells_apart", [2, 3, 4])
def test_a_wenner_array_measures_the_resistivity(cells_apart):
    x = septa.Simulation({"grid": GROUND, "scalars": {"V": {"conductivity": 1}}}).fields.x_faces
    a = cells_apart * float(x.diff("x_faces").min())
    m, n = potentials(GROUND, 0.01, [((-1.5 * a, 0, 0), 1), ((1.5 * a, 0, 0), -1)], FAR,
                      [(-a / 2, 0, 0), (a / 2, 0, 0)])
    assert 2 * np.pi * a * (m - n) == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize("other", [1e-8, 0.1, 30])
def test_a_source_between_two_media_sees_their_mean(other):
    grid = {"cells": [24] * 3, "size": [24] * 3, "origin": [-12] * 3}
    found = potentials(grid, f"z < 0 ? 1 : {other}", [((0, 0, 0), (1 + other) / 2)],
                       {"default": {"value": pole((0, 0, 0))}}, 2 * DIRECTIONS)
    np.testing.assert_allclose(found * 8 * np.pi, 1, rtol=0.01)


def test_a_source_on_masked_ground_sees_a_half_space():
    grid = {"cells": [24] * 3, "size": [24] * 3, "origin": [-12] * 3, "active": "z < 0"}
    found = potentials(grid, 1, [((0, 0, 0), 0.5)], {"default": {"value": pole((0, 0, 0))}},
                       2 * DIRECTIONS[DIRECTIONS[:, 2] <= 0])
    np.testing.assert_allclose(found * 8 * np.pi, 1, rtol=0.01)
