"""Solids in prescribed translation and rotation."""

import numpy as np
import pytest
from pytest import approx

from resuming import assert_close_fields, assert_same_results

SHAKEN = """
    grid:
      cells: [96, 64]
      size: [6, 4]
      origin: [-3, -2]
      solids:
        rod: {shape: x^2 + 4*y^2 < 0.36, offset: [-0.8*cos(1.25*t), 0.013], angle: 0.3*cos(t)}
    flow: {model: navier-stokes, viscosity: 0.01}
    time: {end: 1}
    output: {fields: []}
"""
ANNULUS = """
    grid:
      cells: [48, 48]
      size: [2.2, 2.2]
      origin: [-1.1, -1.1]
      solids: {rod: {shape: x^2 + y^2 < 0.25, angle: t}, shell: x^2 + y^2 > 1}
    flow: {model: navier-stokes, viscosity: 1}
    time: {end: 0.5}
"""


@pytest.mark.parametrize("model", ["stokes", "navier-stokes"])
def test_a_turning_cylinder_feels_couettes_torque(septa, model):
    summary = septa.run(ANNULUS, f"flow.model={model}").summary

    assert summary["torques"]["rod"] == approx(-4 * np.pi / 3, rel=0.01)
    assert summary["torques"]["shell"] == approx(4 * np.pi / 3, rel=0.01)


def test_a_cylinder_that_creeps_through_the_middle_feels_frazers_drag(septa):
    summary = septa.run(ANNULUS, "flow.model=stokes", "grid.cells=[64, 64]", "time.end=0.1",
                        "grid.solids.rod={shape: x^2 + y^2 < 0.09, offset: [t - 0.1, 0]}").summary

    drag = 4 * np.pi / (np.log(1 / 0.3) - (1 - 0.09) / (1 + 0.09))
    assert summary["forces"]["rod"][0] == approx(-drag, rel=0.015)


def test_a_body_that_drifts_with_the_stream_leaves_it_alone(septa):
    results = septa.run(SHAKEN, "grid.periodic=[x, y]", "flow.initial=[2, 0.7]", "time.end=2",
                        "grid.solids.rod={shape: x^2 + 4*y^2 < 0.36, offset: [2*t, 0.7*t]}")

    assert np.nanmax(abs(results["u"] - 2)) < 1e-6
    assert abs(results.history["forces.rod.x"]).max() < 1e-4
    assert np.isnan(results["u"][54, 16])  # it has come in again from the left


def test_the_force_is_that_on_a_body_at_rest_in_the_opposite_stream(septa):
    case = (SHAKEN, "grid.periodic=[x, y]", "grid.cells=[144, 96]", "flow.viscosity=0.05")

    def force(*changes, output):
        history = septa.run(*case, *changes, output=output).history
        return np.interp(np.linspace(0.4, 1, 40), history["time"], history["forces.rod.x"])

    held = force("grid.solids.rod=x^2 + y^2 < 0.25", "flow.initial=[1, 0]", output="held")
    towed = force("grid.solids.rod={shape: x^2 + y^2 < 0.25, offset: [-t, 0]}", output="towed")

    assert towed == approx(held, rel=0.03)


@pytest.mark.parametrize("viscosity", [0.01, 0.05, 0.5])
def test_the_history_of_the_force_is_smooth(septa, viscosity):
    history = septa.run(SHAKEN, "grid.cells=[144, 96]", "time.end=2.5",
                        f"flow.viscosity={viscosity}").history

    late = history["time"] > 0.3
    time, force = history["time"][late], history["forces.rod.x"][late]
    noise = force - np.polynomial.Polynomial.fit(time, force, 10)(time)
    assert noise.std() < 0.01 * abs(force).max()


def test_short_steps_show_no_spike_as_a_wall_crosses_the_cells(septa):
    history = septa.run("""
        grid: {cells: [64, 32], size: [2, 1], periodic: [x],
               solids: {rod: {shape: x^2 + y^2 < 0.04, offset: [1.5 + t, 0.5]}}}
        flow: {model: navier-stokes, viscosity: 0.05}
        time: {end: 1, step: 0.005}""").history

    force = history["forces.rod.x"][100:]
    assert abs(np.diff(force) / force[1:]).max() < 0.01


def test_a_body_drifts_out_through_an_outlet_without_a_force(septa):
    history = septa.run(SHAKEN, "grid.solids.rod={shape: x^2 + y^2 < 0.3, offset: [2 + t, 0]}",
                        "flow.boundaries={xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}",
                        "flow.initial=[1, 0]", "time.end=2").history

    assert abs(history["forces.rod.x"]).max() < 1e-5


def test_a_piston_pushes_out_what_it_displaces(septa):
    summary = septa.run("""
        grid: {cells: [40, 8], size: [2, 1], solids: {piston: {shape: x < 0.31, offset: [t^2, 0]}}}
        flow: {model: navier-stokes, viscosity: 0.1, boundaries: {xmax: outflow, default: slip}}
        time: {end: 0.8}""").summary

    assert summary["boundary_flux"]["flow"]["xmax"] == approx(-1.6, rel=1e-6)
    assert summary["forces"]["piston"][0] == approx(-2 * (2 - 0.95), rel=2e-3)
    assert summary["balance"]["flow"] < 1e-6


def test_ranks_and_a_resumed_run_agree_with_a_plain_one(septa):
    whole = septa.run(SHAKEN, flags=["--resume"], output="whole")

    assert_close_fields(septa.run(SHAKEN, ranks=2, output="ranks"), whole, 1e-4)
    septa.run(SHAKEN, "time.max_steps=9", flags=["--resume"])
    assert_same_results(septa.run(SHAKEN, flags=["--resume"]), whole)


@pytest.mark.parametrize("change, words", [("scalars.T={conductivity: 1}", "move"),
                                           ("time=null", "time"),
                                           ("grid.solids.rod.shape=abs(x) < 1 && abs(y) < 0.01",
                                            "thinner than the cells")])
def test_what_cannot_follow_a_motion_is_refused(septa, change, words):
    assert words in septa.run(SHAKEN, change, status=2).stderr
