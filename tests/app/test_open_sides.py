"""Sides with a pressure or a stress, outlets, and steady Navier-Stokes flow."""

import numpy as np
import pytest
from pytest import approx

from harness import CHECKOUT

VISCOUS = pytest.mark.parametrize("model", ["stokes", "navier-stokes"])
CHANNEL = """
    grid: {cells: [24, 32], size: [3, 1]}
    flow:
      model: navier-stokes
      viscosity: 0.5
      boundaries: {xmin: {pressure: 1018}, xmax: {pressure: 1000}}
"""


@VISCOUS
@pytest.mark.parametrize("ranks", [None, 2])
def test_a_pressure_difference_drives_poiseuille_flow(septa, model, ranks):
    results = septa.run(CHANNEL, f"flow.model={model}", ranks=ranks)

    assert results.summary["boundary_flux"]["flow"]["xmin"] == approx(1, rel=2.1e-3)
    assert abs(results["p"] - (1018 - 6 * results["x"])).max() < 1e-4


def test_a_pressure_that_oscillates_moves_a_plug(septa):
    results = septa.run(CHANNEL, "flow.boundaries={xmin: {pressure: 3*cos(t)}, "
                        "xmax: {pressure: 0}, default: slip}", "time.end=4")

    assert abs(results["u"] - np.sin(4)).max() < 1e-6


@VISCOUS
@pytest.mark.parametrize("sides, slope", [("{ymax: {stress: [0.2, 0]}}", lambda y: y),
                                          ("{ymin: {stress: [0.2, 0]}}", lambda y: 1 - y)])
def test_a_stress_shears_the_fluid(septa, model, sides, slope):
    results = septa.run(CHANNEL, f"flow.model={model}", "grid.periodic=[x]",
                        f"flow.boundaries={sides}")

    assert abs(results["u"] - 0.4 * slope(results["y"][:, None])).max() < 1e-5


@VISCOUS
def test_a_parabola_leaves_through_an_outflow_unchanged(septa, model):
    results = septa.run(CHANNEL, f"flow.model={model}",
                        "flow.boundaries={xmin: {velocity: [6*y*(1 - y), 0]}, xmax: outflow}")

    y = results["y"][:, None]
    assert abs(results["u"] - 6 * y * (1 - y)).max() < 2e-3
    assert abs(results["p"][16] - 6 * (3 - results["x"])).max() < 0.1


@VISCOUS
@pytest.mark.parametrize("outlets", ["xmin: outflow, xmax: outflow",
                                     "xmin: outflow, xmax: outflow, ymax: outflow"])
@pytest.mark.parametrize("weight", [["flow.force=[0, -9.81]"],
                                    ["flow.buoyancy={T: [0, 2]}", "scalars.T={initial: 5 + y^2}"]])
def test_gravity_drives_no_flow_between_outlets(septa, model, outlets, weight):
    results = septa.run(CHANNEL, f"flow.model={model}", f"flow.boundaries={{{outlets}}}",
                        "time.end=1", *weight)

    assert abs(results["u"]).max() < 1e-7


def test_a_steady_flow_is_kovasznays(septa):
    velocity = "[1 - exp(k*x)*cos(2*pi*y), k/(2*pi)*exp(k*x)*sin(2*pi*y)]"
    k = 20 - np.hypot(20, 2 * np.pi)
    results = septa.run(f"""
        parameters: {{k: {k}}}
        grid: {{cells: [48, 32], size: [1.5, 1], origin: [-0.5, -0.5], periodic: [y]}}
        flow: {{model: navier-stokes, viscosity: 1/40,
               boundaries: {{default: {{velocity: {velocity}}}}}}}""")

    exact = 1 - np.exp(k * results["x"]) * np.cos(2 * np.pi * results["y"][:, None])
    assert abs(results["u"] - exact).max() < 0.01


def test_steady_convection_carries_de_vahl_davis_s_heat(septa):
    summary = septa.run("""
        grid: {cells: [32, 32], size: [1, 1], stretch: {x: {tanh: 1}, y: {tanh: 1}}}
        flow: {model: navier-stokes, viscosity: 0.71, buoyancy: {T: [0, 0.71e4]}}
        scalars: {T: {conductivity: 1, boundaries: {xmin: {value: 1}, xmax: {value: 0}}}}
    """).summary

    assert summary["boundary_flux"]["T"]["xmin"] == approx(2.243, rel=0.01)


def test_a_flow_that_sheds_has_no_steady_state(septa):
    error = septa.run(CHECKOUT / "inputs/cases/cylinder.yaml", "parameters.n=32", "time=null",
                      "output=null", status=3).stderr

    assert "settle" in error
