"""Stokes flow whose viscosity follows the flow, or whose buoyancy varies."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from resuming import assert_close_fields, assert_same_results

CHANNEL = """
    parameters: {n: 32, scale: 1}
    grid: {cells: [4, n], size: [1, 2], origin: [0, -1], periodic: [x]}
    flow: {model: stokes, viscosity: scale * strain_rate^(-2/3), force: [1, 0]}
"""
STIRRED = """
    grid: {cells: [14, 12], size: [1, 1]}
    flow:
      model: stokes
      viscosity: exp(0.002*p - T) / sqrt(1 + strain_rate)
      buoyancy: {T: [0, 100*(1 + y*t)]}
    scalars: {T: {diffusivity: 0.1, initial: x}}
    time: {end: 0.05, step: 0.01}
"""


# The stress 2 μ strain_rate equals |y|, and the shear is twice the strain rate.
@pytest.mark.parametrize("scale", [1, 1e5])
def test_a_power_law_flows_down_a_channel_at_second_order_in_any_units(septa, scale):
    def error(cells):
        results = septa.run(CHANNEL, f"parameters.n={cells}", f"parameters.scale={scale}",
                            output=f"out{cells}")
        return np.abs(results["u"][:, 0] * 16 * scale ** 3 - (1 - results["y"] ** 4)).max()

    assert error(64) < 0.01
    assert np.log2(error(128) / error(256)) == approx(2, abs=0.2)


@pytest.mark.parametrize("walls", [[], ["grid.size=[1, 2.5]", "grid.origin=[0, -1.25]",
                                        "grid.solids.plates=abs(y) > 1"]])
def test_a_yield_stress_leaves_a_plug(septa, walls):
    results = septa.run(CHANNEL, "parameters.n=128", "flow.viscosity=1 + 0.4 / (2*strain_rate)",
                        *walls)

    y = results["y"]
    exact = (0.6 ** 2 - np.maximum(np.abs(y) - 0.4, 0) ** 2) / 2
    assert_allclose(results["u"][np.abs(y) < 1, 0], exact[np.abs(y) < 1], atol=0.01 * exact.max())


def test_a_viscosity_follows_the_pressure(septa):
    results = septa.run(CHANNEL, "parameters.n=64", "flow.viscosity=exp(p)", "flow.force=[0, -1]",
                        "flow.boundaries.ymax={velocity: [1, 0]}")

    # p = −y, so the shear goes with exp(y).
    assert_allclose(results["u"][:, 0], (np.exp(results["y"]) - np.exp(-1)) / (2 * np.sinh(1)),
                    atol=1e-3)


def test_buoyancy_varies_in_space_and_time(septa):
    results = septa.run(CHANNEL, "flow.viscosity=1", "flow.force=[0, 0]", "scalars.T.initial=2",
                        "flow.buoyancy.T=[t*cos(pi*y/2), 0]", "time.end=3")

    assert_allclose(results["u"][:, 0], 24 / np.pi ** 2 * np.cos(np.pi * results["y"] / 2),
                    rtol=2e-3)


def test_a_power_law_at_rest_stays_so(septa):
    assert not septa.run(CHANNEL, "flow.force=[0, -1]")["u"].any()


def test_ranks_and_a_resumed_run_agree_with_a_plain_one(septa):
    whole = septa.run(STIRRED, flags=["--resume"], output="whole")

    assert_close_fields(septa.run(STIRRED, ranks=2, output="ranks"), whole, 1e-4)
    septa.run(STIRRED, "time.max_steps=2", flags=["--resume"])
    assert_same_results(septa.run(STIRRED, flags=["--resume"]), whole)


@pytest.mark.parametrize("name", ["p", "strain_rate"])
def test_only_the_viscosity_names_the_flow(septa, name):
    refusal = septa.run(STIRRED, f"scalars.T.source={name}", status=2).stderr

    assert f"{name} is known only" in refusal
