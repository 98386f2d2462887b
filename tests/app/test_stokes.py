"""Stokes flow as a user meets it: a jump in viscosity, results, time steps and refusals."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

CAVITY = """
    grid: {cells: [13, 11], size: [1, 1]}
    flow:
      model: stokes
      viscosity: 1 + x
      boundaries: {ymax: {velocity: [1, 0]}}
"""


def stream_function_across_a_jump(x, left, right):
    """f and f′ for the stream function f(x) sin(πy) under the force (0, cos(πx) sin(πy)).

    With u = ∂ψ/∂y and v = −∂ψ/∂x, μ∇⁴ψ = ∂(force)/∂x on each side of x = 1/2. The sides of the
    unit square slip, and the velocity and the traction are continuous.
    """
    k = np.pi

    def terms(x, n, viscosity):
        """The n-th derivatives of four free solutions, and of the forced one."""
        free = [(s ** n * x ** power + power * n * s ** (n - 1)) * np.exp(s * x)
                for s in (k, -k) for power in (0, 1)]
        return np.array([*free, -k ** (n - 3) * np.sin(k * x + n * k / 2) / (4 * viscosity)])

    def at_jump(viscosity):
        f = [terms(0.5, n, viscosity) for n in range(4)]
        return f[0], f[1], viscosity * (f[2] + k * k * f[0]), viscosity * (f[3] - 3 * k * k * f[1])

    none = np.zeros(5)
    pairs = [(terms(0.0, n, left), none) for n in (0, 2)]
    pairs += [(none, terms(1.0, n, right)) for n in (0, 2)]
    pairs += [(a, -b) for a, b in zip(at_jump(left), at_jump(right))]
    weights = np.linalg.solve([[*a[:4], *b[:4]] for a, b in pairs],
                              [-a[4] - b[4] for a, b in pairs])
    return [np.where(x < 0.5, [*weights[:4], 1] @ terms(x, n, left),
                     [*weights[4:], 1] @ terms(x, n, right)) for n in (0, 1)]


def test_a_jump_of_a_million_in_viscosity_keeps_the_second_order(septa):
    def errors(cells):
        results = septa.run("""
            grid: {cells: [n, n + 1], size: [1, 1]}
            flow:
              model: stokes
              viscosity: "x < 0.5 ? 1 : 1e6"
              force: [0, cos(pi*x) * sin(pi*y)]
              boundaries: {default: slip}
        """, f"parameters.n={cells}", output=f"out{cells}")
        x, y = results["x"], results["y"]
        f, slope = stream_function_across_a_jump(x, 1, 1e6)
        u = np.abs(results["u"] - np.outer(np.pi * np.cos(np.pi * y), f))
        v = np.abs(results["v"] + np.outer(np.sin(np.pi * y), slope))
        return np.array([error[:, side].max() for error in (u, v) for side in (x < 0.5, x > 0.5)])

    assert_allclose(np.log2(errors(46) / errors(92)), 2, atol=0.15)


def test_the_summary_and_the_fields_of_a_channel(septa):
    results = septa.run("""
        grid: {cells: [31, 40], size: [3, 1], thickness: 2}
        flow:
          model: stokes
          viscosity: 5 + 0*x
          boundaries:
            xmin: {velocity: [6*y*(1 - y), 0]}
            xmax: {velocity: [6*y*(1 - y), 0]}
        output:
          fields: [viscosity, vorticity, Q, velocity]
          probes: {a: [1, 0.5], b: [2, 0.5]}
    """)

    summary = results.summary
    second_order = 2 / 40 ** 2
    assert summary["boundary_flux"]["flow"]["xmin"] == approx(2, rel=second_order)
    assert summary["probes"]["a"]["p"] - summary["probes"]["b"]["p"] == approx(60, rel=second_order)
    assert summary["kinetic_energy"] == approx(0.6, rel=second_order)
    assert summary["dissipation"] == approx(60, rel=second_order)
    assert summary["fields"]["p"]["mean"] == approx(0, abs=1e-12)
    assert summary["max_divergence"] < 1e-8 and summary["balance"]["flow"] < 1e-14
    solve = summary["solves"]["p"]
    assert (solve["method"], solve["preconditioner"]) == ("symmlq", "multigrid")
    assert 0 < solve["residual"] <= 1e-8


def test_the_flow_follows_its_lid_without_inertia(septa):
    steady = septa.run(CAVITY, output="steady").summary["kinetic_energy"]
    history = septa.run(CAVITY, "flow.boundaries.ymax.velocity=[cos(3*t), 0]",
                        "time={end: 1, step: 0.1}").history

    assert len(history["time"]) == 11
    assert_allclose(history["kinetic_energy"], steady * np.cos(3 * history["time"]) ** 2, rtol=1e-6)


def test_a_warm_layer_stirs_at_the_rate_of_linear_theory(septa):
    history = septa.run("""
        grid: {cells: [24, 25], size: [1, 1]}
        flow: {model: stokes, viscosity: 2, buoyancy: {T: [0, 4000]}, boundaries: {default: slip}}
        scalars:
          T:
            diffusivity: 1
            initial: 1 - y + 1e-4 * cos(pi*x) * sin(pi*y)
            boundaries: {ymin: {value: 1}, ymax: {value: 0}}
        time: {end: 0.05, step: 0.001}
    """).history

    rate = 2000 / (4 * np.pi ** 2) - 2 * np.pi ** 2
    energy = history["kinetic_energy"]
    assert np.log(energy[-1] / energy[0]) / (2 * 0.05) == approx(rate, rel=(np.pi / 24) ** 2)


@pytest.mark.parametrize("setting, words", [
    ("flow.boundaries.xmin={velocity: [1, 0]}", ["cannot be balanced"]),
    ("flow.viscosity=0.5 - x", ["flow.viscosity"]),
    ("solver.method=cg", ["the method cg", "auto"]),
    ("solver.method=direct", ["the method direct"]),
    ("solver.preconditioner=ilu0", ["the preconditioner ilu0"]),
    ("solver.format=csr", ["the format csr"]),
])
def test_checking_a_case_refuses_what_cannot_work(septa, setting, words):
    error = septa.call("check", septa.write("case.yaml", CAVITY), "--set", setting, status=2).stderr

    assert all(word in error for word in words), error


def test_too_few_iterations_fail_the_run(septa):
    results = septa.run(CAVITY, "solver.max_iterations=3", status=3)

    assert "after 3 iterations" in results.stderr and "solver.max_iterations" in results.stderr
