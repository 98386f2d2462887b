"""What a Navier-Stokes run adds for the user: energies, profiles, forces and refusals."""

import numpy as np
from numpy.testing import assert_allclose
from pytest import approx


def test_the_history_follows_the_energy_of_a_decaying_vortex(septa):
    results = septa.run("""
        grid: {cells: [32, 32], size: [2*pi, 2*pi], periodic: [x, y]}
        flow:
          model: navier-stokes
          viscosity: 0.1
          initial: [sin(x)*cos(y), -cos(x)*sin(y)]
        time: {end: 1}
    """)

    history = results.history
    energy = 0.25 * np.exp(-0.4 * history["time"])
    second_order = (2 * np.pi / 32) ** 2 / 2
    assert_allclose(history["kinetic_energy"], energy, rtol=second_order)
    assert_allclose(history["dissipation"], 0.4 * energy, rtol=second_order)
    assert history["max_divergence"].max() < 1e-12
    assert results.summary["kinetic_energy"] == history["kinetic_energy"][-1]
    exact = np.outer(np.cos(results["y"]), np.sin(results["x"])) * np.exp(-0.2)
    assert_allclose(results["u"], exact, atol=second_order)


def test_the_mean_profile_of_couette_flow_is_a_straight_line(septa):
    results = septa.run("""
        grid: {cells: [4, 9], size: [1, 2], periodic: [x], stretch: {y: {tanh: 1}}}
        flow:
          model: navier-stokes
          viscosity: 1
          initial: [3*y, 0]
          boundaries: {ymax: {velocity: [6, 0]}}
        time: {end: 0.2}
        output: {profiles: {mean: {along: y, start: 0.1}}}
    """)

    profile = results.table("profiles/mean.csv")
    assert_allclose(profile["y"], results["y"], rtol=1e-15)
    assert_allclose(profile["u"], 3 * results["y"], rtol=1e-10)


def test_an_obstacle_in_a_periodic_box_takes_up_the_body_force(septa):
    results = septa.run("""
        grid:
          cells: [24, 24]
          size: [1, 1]
          periodic: [x, y]
          solids: {post: abs(x - 0.5) < 0.25 && abs(y - 0.5) < 0.25}
        flow: {model: navier-stokes, viscosity: 1, force: [2, 0]}
        time: {end: 1}
    """)

    drag, lift = results.summary["forces"]["post"]
    assert drag == approx(2 * 0.75, rel=1 / 24)  # the fluid's area is known to within half a cell
    assert abs(lift) < 1e-8
    assert results.history["forces.post.x"][-1] == drag


def test_an_inflow_with_no_way_out_is_refused_with_the_imbalance(septa):
    results = septa.run("""
        grid: {cells: [8, 6], size: [1, 2]}
        flow: {model: navier-stokes, viscosity: 1, boundaries: {xmin: {velocity: [1.75, 0]}}}
        time: {end: 1}
    """, status=2)

    assert "input.yaml:2:" in results.stderr and "3.5" in results.stderr
    assert not results.folder.exists()
