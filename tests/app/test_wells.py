"""Wells and exchanges against closed-form answers, and what is refused about them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

LAYERS = """
    grid: {cells: [9, 9, 3], size: [90, 90, 3]}
    flow:
      model: darcy
      permeability: ["z < 1 ? 1 : (z < 2 ? 0 : 4)", "z < 1 ? 1 : (z < 2 ? 0 : 4)", 0]
      wells: [{name: W, at: [45, 45], radius: 0.1, rate: 10}]
      boundaries: {xmin: {pressure: 0}, xmax: {pressure: 0}}
    solver: {tolerance: 1e-12}
"""


@pytest.mark.parametrize("kx, ky", [(1, 1), (9, 1)])
def test_a_bore_has_the_pressure_of_thiem(septa, kx, ky):
    # In coordinates that make the ground isotropic, the bore is an ellipse and the far field round.
    results = septa.run(f"""
        parameters: {{a: {(ky / kx) ** 0.25}}}
        grid: {{cells: [81, 61], size: [81, 122], origin: [-40.5, -61], thickness: 2}}
        flow:
          model: darcy
          permeability: [{kx}, {ky}]
          wells: [{{name: W, at: [0, 0], radius: 0.05, rate: -1}}]
          boundaries:
            default: {{pressure: "log(sqrt((a*x)^2 + (y/a)^2)) / (4*pi*{np.sqrt(kx * ky)})"}}
    """)

    a = (ky / kx) ** 0.25
    exact = np.log(0.05 * (a + 1 / a) / 2) / (4 * np.pi * np.sqrt(kx * ky))
    assert results.summary["wells"]["W"] == approx({"rate": -1, "pressure": exact}, rel=0.005)


def test_a_rate_is_shared_by_permeability_and_a_pressure_gives_it_back(septa):
    results = septa.run(LAYERS)
    assert_allclose(results["p"][0], results["p"][2], rtol=1e-9)
    assert_allclose(4 * results["u"][0], results["u"][2], atol=1e-10)
    well = results.summary["wells"]["W"]

    reverse = septa.run(LAYERS, f"flow.wells=[{{name: W, at: [45, 45], radius: 0.1, "
                        f"pressure: {well['pressure']}}}]", output="reverse")
    assert reverse.summary["wells"]["W"] == approx(well, rel=1e-9)
    assert reverse.history["wells.W.rate"] == approx([10], rel=1e-9)


@pytest.mark.parametrize("start, end", [(2.75, 0), (0.25, 3)])
def test_a_bore_is_hydrostatic_from_its_start(septa, start, end):
    results = septa.run(LAYERS, "flow.force=[0, 0, -10]", "grid.active=z < 1 || z > 2",
                        "flow.boundaries={xmin: {pressure: 1000 - 10*z}}",
                        f"flow.wells=[{{name: W, at: [45, 45], z: [{start}, {end}], radius: 0.1, "
                        "rate: 0}]")

    assert results.summary["wells"]["W"]["pressure"] == approx(1000 - 10 * start, rel=1e-12)
    assert np.nanmax(np.abs(results["u"])) < 1e-9


def test_wells_balance_a_closed_reservoir_whose_layers_only_they_join(septa):
    wells = ("flow.wells=[{name: I, at: [5, 5], radius: 0.1, rate: 10}, "
             "{name: P, at: [85, 85], radius: 0.1, rate: %s}]")
    results = septa.run(LAYERS, "flow.boundaries={}", "flow.initial=200", wells % -10)

    found = results.summary["wells"]
    assert found["I"]["pressure"] - 200 == approx(200 - found["P"]["pressure"], rel=1e-9)
    assert_allclose(4 * results["u"][0], results["u"][2], atol=1e-10)
    refusal = septa.run(LAYERS, "flow.boundaries={}", wells % -9, output="bad", status=2)
    assert "cannot be balanced" in refusal.stderr


def test_a_shut_well_carries_solute_from_one_layer_to_the_other(septa):
    results = septa.run(LAYERS, "flow.wells=[{name: W, at: [45, 45], radius: 0.1, rate: 0}]",
                        "flow.boundaries={xmin: {pressure: z < 1}}",
                        "scalars.C={boundaries: {xmin: {inflow: 3*(z < 1)}}}")

    assert results.summary["wells"]["W"]["C"] == approx(3, rel=1e-7)
    assert results["C"][2, 4, 0] == approx(3, rel=1e-7)
    assert results.summary["balance"]["C"] < 1e-9


def test_a_leaky_aquifer_decays_from_its_boundary(septa):
    results = septa.run("""
        grid: {cells: [400], size: [100]}
        flow:
          model: darcy
          permeability: 4
          exchanges: [{name: leak, conductance: 0.16, stage: 1000}]
          boundaries: {xmin: {pressure: 1001}}
    """)

    # The decay length is 5, or 20 cells: errors are of order 1/20².
    assert_allclose(results["p"] - 1000, np.exp(-results["x"] / 5), atol=1 / 20**2)
    assert results.summary["exchanges"]["leak"]["rate"] == approx(-4 / 5, rel=1 / 20**2)


@pytest.mark.parametrize("time", [[], ["time={end: 2, step: 1}"],
                                  ["time={end: 1e3}", "flow.storage=1e-3"]])
def test_a_perched_river_loses_a_fixed_flow_and_a_dry_drain_none(septa, time):
    results = septa.run("""
        grid: {cells: [10], size: [10]}
        flow:
          model: darcy
          permeability: 1
          initial: 50
          exchanges:
            - {name: river, where: x > 9, conductance: 0.5, stage: 21, bottom: 20}
            - {name: drain, where: x < 3, conductance: 7, stage: 15, bottom: 15}
          boundaries: {xmin: {pressure: 0}}
    """, *time)

    assert_allclose(results["p"], 0.5 * results["x"], atol=1e-6)
    assert results.summary["exchanges"] == {"river": {"rate": 0.5}, "drain": {"rate": 0}}
    assert results.summary["balance"]["flow"] < 1e-10


@pytest.mark.parametrize("well, more, words", [
    ("at: [95, 45], radius: 0.1, rate: 1", [], "outside the grid"),
    ("at: [45, 45], z: [1, 4], radius: 0.1, rate: 1", [], "outside the grid"),
    ("at: [45, 45], radius: 2, rate: 1", [], "too large"),
    ("at: [45, 45], radius: 0.1, rate: 1", ["grid.active=x < 30"], "inactive cells only"),
    ("at: [45, 45], z: [1, 2], radius: 0.1, rate: 1", [], "lack permeability"),
    ("at: [45, 45], radius: 0.1, rate: 1", ["scalars.C={}"], "no value for C"),
    ("at: [45, 45], radius: 0.1, pressure: 1", ["scalars.C={}"], "no value for C"),
])
def test_a_bad_well_is_refused_by_name(septa, well, more, words):
    results = septa.run(LAYERS, f"flow.wells=[{{name: Gertrud, {well}}}]", *more, status=2)

    assert "Gertrud" in results.stderr and words in results.stderr
