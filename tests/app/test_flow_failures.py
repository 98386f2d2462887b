"""Flows that cannot be run are refused beforehand, and those that blow up stop at once."""

import re

import numpy as np
import pytest

STREAM = """
    grid: {cells: [16, 8], size: [1, 1], periodic: [x, y]}
    flow: {model: navier-stokes, viscosity: 0, initial: [2, 0]}
    time: {end: 1}
"""
# Three-stage Runge-Kutta steps with central differences are stable up to √3 h / u.
STREAM_LIMIT = np.sqrt(3) / 16 / 2

DUCT = """
    grid: {cells: [12, 6], size: [2, 1]}
    flow:
      model: navier-stokes
      viscosity: 0.1
      boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow}
    scalars:
      salt: {diffusivity: 0.01}
    time: {end: 0.5}
"""


def numbers_in(message):
    return [float(word) for word in re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?", message)]


def test_a_fixed_step_above_the_stability_limit_is_refused_with_the_limit(septa):
    results = septa.run(STREAM, f"time.step={1.1 * STREAM_LIMIT}", status=2)

    assert "time.step" in results.stderr
    assert pytest.approx(STREAM_LIMIT, rel=0.01) in numbers_in(results.stderr)
    assert not results.folder.exists()


def test_a_fixed_step_just_below_the_limit_is_taken(septa):
    results = septa.run(STREAM, f"time.step={0.95 * STREAM_LIMIT}")

    assert results.history["step_size"][1] == pytest.approx(0.95 * STREAM_LIMIT)
    np.testing.assert_allclose(results["u"], 2, rtol=1e-13)


def test_a_fixed_step_that_becomes_too_long_gets_a_note_with_the_time(septa):
    step, force = 0.01, 20
    results = septa.run(STREAM, f"flow.force=[{force}, 0]", f"time={{end: 0.5, step: {step}}}")

    fastest_stable_speed = 2 * STREAM_LIMIT / step
    note = re.search(r"from time ([\d.]+), time.step .* velocity may be unstable", results.stderr)
    assert float(note[1]) == pytest.approx((fastest_stable_speed - 2) / force, abs=step)


def test_an_outlet_that_takes_less_than_the_inlet_gives_is_refused_with_the_difference(septa):
    results = septa.run(DUCT, "flow.boundaries.xmax={velocity: [0.625, 0]}",
                        "scalars.salt.boundaries={xmin: {inflow: 1}}", status=2)

    assert 0.375 in numbers_in(results.stderr)
    assert not results.folder.exists()


def test_an_inlet_without_a_value_for_a_carried_scalar_is_refused(septa):
    results = septa.run(DUCT, status=2)

    assert "salt" in results.stderr and "xmin" in results.stderr
    assert not results.folder.exists()


def test_an_inlet_with_a_value_carries_it_in(septa):
    results = septa.run(DUCT, "scalars.salt.boundaries={xmin: {inflow: 3}}")

    assert results.summary["boundary_flux"]["salt"]["xmin"] == pytest.approx(3, rel=1e-12)
    assert results.summary["fields"]["salt"]["mean"] == pytest.approx(3 * 0.5 / 2, rel=1e-6)


def test_a_blow_up_names_step_and_place_and_keeps_the_earlier_frames(septa):
    # The force speeds the stream up until the step, stable at first, is too long: from t = 0.44 on.
    results = septa.run(STREAM, "flow.initial=[2 + 0.01*noise(1), 0]", "flow.force=[20, 0]",
                        "time={end: 10, step: 0.01}", "output.every=0.1", status=3)

    summary = results.summary
    assert summary["status"] == "failed" and summary["message"] in results.stderr
    last_good_step = int(results.history["step"][-1])
    assert 40 < last_good_step < 150
    assert re.search(rf"\bstep {last_good_step + 1}\b", summary["message"])
    assert re.search(r"\bx = [\d.]+, y = [\d.]+|\([\d.]+, [\d.]+\)", summary["message"])
    assert np.isfinite(results.history["kinetic_energy"]).all()
    assert [path.exists() for _, path in results.frames()] == [True] * (1 + last_good_step // 10)
    assert not (results.folder / "final.h5").exists()


def test_a_pressure_solve_that_fails_names_field_and_step(septa):
    results = septa.run(STREAM, "flow.initial=[noise(1), 0]",
                        "solver={preconditioner: jacobi, max_iterations: 2}", status=3)

    assert re.search(r"\bp: .*did not converge.*\bstep \d", results.stderr)


def test_an_outlet_that_passes_only_rounding_gets_no_note_on_its_budget(septa):
    results = septa.run("""
        grid: {cells: [22, 22], size: [1, 1], periodic: [x]}
        flow:
          model: navier-stokes
          viscosity: 0.01
          boundaries: {ymax: outflow}
          initial: [1 + 0.3*sin(2*pi*x), 0.3]
        time: {end: 0.008, step: 0.004}
    """)

    assert "budget" not in results.stderr
    assert results.summary["balance"]["flow"] < 1e-6
