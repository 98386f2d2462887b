"""Gradients against central differences of whole solves. A case has a parameter b and a field a."""

import numpy as np
import pytest

import septa
from harness import DEVICE


def objective(case, weights, key, value):
    row = septa.run(case, device=DEVICE, set={key: value}).history.iloc[-1]
    return sum(weight * row[column] for column, weight in weights.items())


def difference(case, weights, key, value, direction, step):
    """Of fourth order, so that a long step can keep the solver's error out."""
    def across(h):
        return (objective(case, weights, key, value + h * direction)
                - objective(case, weights, key, value - h * direction)) / (2 * h)
    return (4 * across(step) - across(2 * step)) / 3


def check_by_parameter(case, weights, step=2e-3):
    found = septa.Simulation(case, DEVICE).gradient(weights, wrt="b")
    expected = difference(case, weights, "parameters.b", case["parameters"]["b"], 1, step)
    assert found == pytest.approx(expected, rel=1e-6)


def check_by_field(case, weights, step=2e-3):
    a = case["fields"]["a"]
    found = septa.Simulation(case, DEVICE).gradient(weights, wrt="a")

    assert found.shape == a.shape
    largest = np.zeros(a.shape)
    largest.flat[np.abs(found).argmax()] = 1
    for direction in (largest, np.random.default_rng(1).normal(size=a.shape)):
        expected = difference(case, weights, "fields.a", a, direction, step)
        assert np.sum(found * direction) == pytest.approx(
            expected, abs=1e-6 * np.linalg.norm(found * direction))
