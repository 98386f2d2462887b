"""Heat that passes between solids and a fluid, and fluid that freezes."""

import numpy as np
import pytest
from pytest import approx

from resuming import assert_close_fields, assert_same_results

PLATE = """
    grid: {cells: [4, 40], size: [1, 1], periodic: [x], solids: {plate: y < 0.313}}
    scalars:
      T:
        conductivity: 0.5
        solids: {plate: {conductivity: 20, capacity: 3, source: 10, contact_resistance: 0.2}}
        boundaries: {ymax: {value: 300}}
    output: {probes: {inside: [0.5, 0.1]}}
"""
BLOCK = """
    grid: {cells: [72, 24], size: [3, 1], solids: {block: (x - 1)^2 + y^2 < 0.16}}
    flow:
      model: navier-stokes
      viscosity: 0.02
      boundaries: {xmin: {velocity: [6*y*(1 - y), 0]}, xmax: outflow}
    scalars:
      T:
        conductivity: 0.02
        solids: {block: {conductivity: 5, capacity: 2, source: 1}}
        boundaries: {xmin: {value: 0}}
"""
FLOWS = [[], *([f"flow={{model: {model}: 1, force: [1, 0]}}"] for model in
               ("navier-stokes, viscosity", "stokes, viscosity", "darcy, permeability"))]


@pytest.mark.parametrize("flow", FLOWS)
@pytest.mark.parametrize("time", [[], ["time.end=100"]])
def test_a_heated_plate_conducts_through_its_contact(septa, flow, time):
    results = septa.run(PLATE, *flow, *time, "scalars.T.initial=300")

    def exact(y):
        fluid = 300 + 3.13 * (1 - np.maximum(y, 0.313)) / 0.5
        return fluid + (y < 0.313) * (0.2 * 3.13 + (0.313**2 - y**2) / 4)

    assert abs(results["T"] - exact(results["y"][:, None])).max() < 1e-3
    assert results.summary["probes"]["inside"]["T"] == approx(exact(0.1), abs=1e-3)
    assert results.summary["boundary_flux"]["T"]["plate"] == approx(3.13, rel=1e-4)


@pytest.mark.parametrize("flow", FLOWS)
def test_a_hot_plate_shares_its_heat_by_capacity(septa, flow):
    results = septa.run(PLATE, *flow, "time.end=30", "scalars.T.boundaries=null",
                        "scalars.T.solids.plate={conductivity: 20, capacity: 3, initial: 1}")

    assert abs(results["T"] - 3 * 0.313 / (3 * 0.313 + 0.687)).max() < 1e-5


@pytest.mark.parametrize("changes", [[], ["flow.model=stokes"],
                                     ["time.end=30", "grid.cells=[48, 16]",
                                      "scalars.T.solids.block.capacity=0.2"]])
def test_the_stream_takes_away_what_a_block_gives(septa, changes):
    summary = septa.run(BLOCK, *changes).summary

    flux = summary["boundary_flux"]["T"]
    assert flux["block"] == approx(0.08 * np.pi, rel=2e-3)
    assert flux["xmin"] + flux["xmax"] == approx(-0.08 * np.pi, rel=2e-3)
    assert summary["fields"]["T"]["min"] > -1e-3


def test_ranks_and_a_resumed_run_agree_with_a_plain_one(septa):
    whole = septa.run(BLOCK, "time.end=0.3", flags=["--resume"], output="whole")

    assert_close_fields(septa.run(BLOCK, "time.end=0.3", ranks=3, output="ranks"), whole, 1e-5)
    septa.run(BLOCK, "time={end: 0.3, max_steps: 9}", flags=["--resume"])
    assert_same_results(septa.run(BLOCK, "time.end=0.3", flags=["--resume"]), whole)


@pytest.mark.parametrize("angle", [0.05, 0.5])
@pytest.mark.parametrize("thickness", [0.001, 0.0015, 0.003])
def test_an_oblique_fin_carries_its_heat_or_is_refused(septa, angle, thickness):
    case = f"""
        grid:
          cells: [100, 100]
          size: [0.1, 0.1]
          solids:
            fin: abs((y - 0.02)*cos({angle}) - x*sin({angle})) < {thickness / 2}
        scalars:
          T: {{conductivity: 1e-4, solids: {{fin: {{conductivity: 200}}}},
              boundaries: {{xmin: {{value: 1}}, xmax: {{value: 0}}}}}}"""

    if thickness == 0.001:
        assert "touch only at their corners" in septa.run(case, status=2).stderr
    else:
        assert septa.run(case).summary["boundary_flux"]["T"]["xmin"] == approx(
            200 * thickness * np.cos(angle) / 0.1, rel=0.01)


def test_a_sphere_conducts_on_an_axisymmetric_grid(septa):
    summary = septa.run("""
        grid:
          geometry: axisymmetric
          cells: [40, 80]
          size: [1.1, 2.2]
          origin: [0, -1.1]
          solids: {core: x^2 + y^2 < 0.16, shell: x^2 + y^2 > 1}
        scalars:
          T: {conductivity: 1, solids: {core: {conductivity: 4, source: 3}},
              boundaries: {shell: {value: 0}}}""").summary

    flow = summary["boundary_flux"]["T"]["core"]
    assert flow == approx(4 * np.pi * 0.4**3, rel=(0.0275 / 0.4)**2 / 2)
    assert summary["fields"]["T"]["max"] == approx(0.4**3 * 1.5 + 0.02, rel=5e-3)


@pytest.mark.parametrize("model", ["stokes", "navier-stokes"])
def test_a_frozen_layer_narrows_a_channel(septa, model):
    results = septa.run(f"""
        grid: {{cells: [4, 32], size: [1, 1], periodic: [x]}}
        flow: {{model: {model}, viscosity: 1, force: [8, 0]}}
        scalars:
          T: {{conductivity: 1, initial: 3, melting: {{at: 0, latent: 1}},
              boundaries: {{ymin: {{value: -1}}, ymax: {{value: 3}}}}}}
        time: {{end: 4}}""")

    y = results["y"][:, None]
    assert not np.nan_to_num(results["u"][:8]).any()
    assert abs(results["u"] - 4 * (y - 0.25) * (1 - y))[8:].max() < 2e-3


def test_ice_grows_under_a_sheared_fluid(septa):
    results = septa.run("""
        grid: {cells: [4, 20], size: [0.01, 0.01], periodic: [x], solids: {cold: y < 0.00113}}
        flow: {model: navier-stokes, viscosity: 1.5e-6, boundaries: {ymax: {velocity: [0.001, 0]}}}
        scalars:
          T: {conductivity: 1, capacity: 4e6, fluid_capacity: 4e6, initial: 10,
              melting: {at: 0, latent: 1e7}, boundaries: {cold: {value: -4}, ymax: {value: 10}}}
        time: {end: 600}""")

    ice = 0.0035  # the face nearest to T = 0, at 0.00366
    assert abs(results["u"] - (results["y"][:, None] - ice) / 6.5)[7:].max() < 1e-7


def test_frozen_ground_passes_no_water(septa):
    results = septa.run("""
        grid: {cells: [4, 32], size: [1, 1]}
        flow: {model: darcy, permeability: 2,
               boundaries: {xmin: {pressure: 1}, xmax: {pressure: 0}}}
        scalars:
          T: {conductivity: 1, initial: 4*y - 1, melting: {at: 0, latent: 1},
              boundaries: {default: {value: 4*y - 1}}}
        time: {end: 1}""")

    assert results.summary["boundary_flux"]["flow"]["xmin"] == approx(1.5, rel=1e-4)
