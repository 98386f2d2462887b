"""Flow beside solids at rest, against exact answers."""

import numpy as np
import pytest
from pytest import approx

from resuming import assert_close_fields, assert_same_results

VISCOUS = pytest.mark.parametrize("model", ["stokes", "navier-stokes"])
WAKE = """
    grid:
      cells: [96, 64]
      size: [9, 6]
      origin: [-3, -3]
      stretch: {x: {fine: [-1, 1]}, y: {sinh: 1}}
      solids: {rod: x^2 + (y - 0.03)^2 < 0.25}
    flow:
      model: navier-stokes
      viscosity: 0.02
      initial: [1, 0]
      boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow, default: slip}
    time: {end: 0.5}
    output: {fields: []}
"""
SLOT = """
    grid: {cells: [4, 30], size: [1, 1], periodic: [x], solids: {bed: y < 0.13, lid: y > 0.81}}
    flow: {model: navier-stokes, viscosity: 2, force: [3, 0]}
"""
CUBE_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


@VISCOUS
@pytest.mark.parametrize("shape, area, centroid", [
    ("abs(x - 0.5) < 0.125 && abs(y - 0.5) < 0.125", 0.0625, 0.5),
    ("abs(x - 0.43) + abs(y - 0.52) < 0.2", 0.08, 0.43),
    ("(x - 0.41)^2 + (y - 0.5)^2 < 0.04", 0.04 * np.pi, 0.41)])
def test_a_body_is_buoyed_as_archimedes_has_it(septa, model, shape, area, centroid):
    summary = septa.run(f"""
        grid: {{cells: [32, 32], size: [1, 1], solids: {{body: "{shape}"}}}}
        flow: {{model: {model}, viscosity: 1, force: [0, -10]}}""").summary

    assert summary["solids"]["body"]["volume"] == approx(area, rel=1e-3)
    assert summary["forces"]["body"] == approx([0, 10 * area], abs=1e-3 * 10 * area)
    assert summary["torques"]["body"] == approx(10 * area * centroid, rel=2e-3)


@pytest.mark.parametrize("solid", ["y > -300 + 0.0125*x", "y < -400 + 300*exp(-(x/3e3 - 3)^2)"])
@pytest.mark.parametrize("salinity", ["34 - 0.002*y", "34 - tanh((y + 200)/60)",
                                      "y < -200 ? 35 : 34"])
def test_a_stratified_fluid_stays_at_rest(septa, solid, salinity):
    results = septa.run(f"""
        grid: {{cells: [32, 16], size: [20000, 400], origin: [0, -400], solids: {{it: {solid}}}}}
        flow: {{model: navier-stokes, viscosity: 0, buoyancy: {{S: [0, -7.6e-3]}}}}
        scalars: {{S: {{initial: "{salinity}", reference: 34}}}}
        time: {{end: 10000}}""")

    assert np.nanmax(abs(results["u"])) < 1e-9


def test_creeping_flow_through_an_array_settles_on_stokes_flow(septa):
    case = """
        grid: {cells: [32, 32], size: [1, 1], origin: [-0.5, -0.5], periodic: [x, y],
               solids: {rod: x^2 + y^2 < 0.09}}
        flow: {model: navier-stokes, viscosity: 1, force: [1, 0]}
        time: {end: 300, steady: 1e-6}"""

    summary = septa.run(case).summary

    assert summary["time"] < 2
    assert summary["forces"]["rod"][0] == approx(1 - 0.09 * np.pi, rel=1e-3)
    # Sangani and Acrivos's (1982) series for the drag of a square array.
    c = 0.09 * np.pi
    series = -np.log(c) / 2 - 0.738 + c - 0.887 * c**2 + 2.038 * c**3 - 2.421 * c**4
    assert summary["fields"]["u"]["mean"] * (1 - c) == approx(series / (4 * np.pi), rel=0.05)


@VISCOUS
def test_walls_between_grid_lines_share_the_force_on_a_channel(septa, model):
    results = septa.run(SLOT, f"flow.model={model}")

    y = results["y"][:, None]
    assert np.nanmax(abs(results["u"] - 0.75 * (y - 0.13) * (0.81 - y))) < 3e-4
    for wall in ("bed", "lid"):
        assert results.summary["forces"][wall][0] == approx(3 * 0.68 / 2, rel=2e-3)


@VISCOUS
def test_a_sliding_wall_drags_the_fluid(septa, model):
    results = septa.run(SLOT, f"flow.model={model}", "flow.force=[0, 0]",
                        "flow.boundaries.lid={velocity: [1.7, 0]}")

    assert np.nanmax(abs(results["u"] - 2.5 * (results["y"][:, None] - 0.13))) < 1e-5
    assert results.summary["forces"]["bed"][0] == approx(5, rel=1e-5)


def test_a_wall_that_would_slide_into_itself_is_refused(septa):
    error = septa.run(SLOT, "flow.boundaries.lid={velocity: [0, 1]}", status=2).stderr

    assert "must slide along the wall of lid" in error


@pytest.mark.parametrize("flow", ["darcy, permeability: 1", "stokes, viscosity: 1",
                                  "navier-stokes, viscosity: 1"])
@pytest.mark.parametrize("wall", ["abs(x - 0.5) < 0.02", "abs(x - 0.51) < 0.004",
                                  "abs(x - 0.31 - 0.4*y) < 0.004"])
def test_a_wall_thinner_than_a_cell_blocks_the_flow(septa, flow, wall):
    summary = septa.run(f"""
        grid: {{cells: [20, 20], size: [1, 1], solids: {{wall: "{wall}"}}}}
        flow: {{model: {flow}, boundaries: {{xmin: {{pressure: 1}}, xmax: {{pressure: 0}}}}}}
    """).summary

    assert abs(summary["boundary_flux"]["flow"]["xmin"]) < 1e-7
    if "darcy" not in flow:
        assert summary["forces"]["wall"][0] == approx(1, rel=1e-3)


@VISCOUS
def test_a_plate_between_open_sides_bears_half_of_the_drop(septa, model):
    summary = septa.run(f"""
        grid: {{cells: [8, 40], size: [2, 1], solids: {{plate: abs(y - 0.41) < 0.03}}}}
        flow: {{model: {model}, viscosity: 0.1,
               boundaries: {{xmin: {{pressure: 2}}, xmax: {{pressure: 0}}}}}}""").summary

    assert summary["forces"]["plate"][0] == approx(0.94, rel=2e-3)


@pytest.mark.parametrize("edge", [0.25, 0.263])
def test_a_warming_wall_gives_what_the_fluid_stores(septa, edge):
    summary = septa.run(f"""
        grid: {{cells: [64, 4], size: [1, 1], solids: {{hot: x < {edge}}}}}
        flow: {{model: navier-stokes, viscosity: 1}}
        scalars: {{T: {{conductivity: 1, boundaries: {{hot: {{value: t}}}}}}}}
        time: {{end: 10}}""").summary

    assert summary["boundary_flux"]["T"]["hot"] == approx(1 - edge, rel=1e-3)


def test_a_profile_with_a_kink_may_go_on_into_a_solid(septa):
    results = septa.run("""
        grid: {cells: [4, 10], size: [400, 20], periodic: [x], solids: {bed: y < 2}}
        flow: {model: navier-stokes, viscosity: 0.1}
        scalars: {T: {initial: "300 + 0.01*min(y, 14)"}}
        time: {end: 1}""")

    assert results["T"][[1, 9], 0] == approx([300.03, 300.14], abs=1e-9)


@pytest.mark.parametrize("key", ["source", "initial"])
def test_what_lies_in_a_solid_does_not_vanish(septa, key):
    error = septa.run(WAKE, f'scalars.T={{{key}: "x^2 + y^2 < 0.1 ? 1 : 0", conductivity: 1, '
                      'boundaries: {xmin: {value: 0}}}', status=2).stderr

    assert "lies in the solid rod" in error and "scalars.T.solids" in error


def test_a_prescribed_flow_goes_round_a_solid(septa):
    summary = septa.run("""
        grid: {cells: [32, 16], size: [2, 1], periodic: [x, y],
               solids: {rod: (x - 1)^2 + (y - 0.5)^2 < 0.04}}
        flow: {model: prescribed, velocity: [1, 0]}
        scalars: {c: {initial: exp(-((x - 0.4)/0.1)^2)}}
        time: {end: 1}""").summary

    assert summary["fields"]["c"]["mean"] == approx(0.1 * np.pi**0.5 / (2 - 0.04 * np.pi), rel=1e-4)


@pytest.mark.parametrize("flow", ["stokes, viscosity: 1", "navier-stokes, viscosity: 0.05"])
def test_a_scalar_that_is_carried_past_a_solid_is_conserved_and_bounded(septa, flow):
    results = septa.run(f"""
        grid: {{cells: [40, 20], size: [2, 1], periodic: [x, y],
               solids: {{rod: (x - 1)^2 + (y - 0.47)^2 < 0.04}}}}
        flow: {{model: {flow}, force: [3, 0]}}
        scalars: {{c: {{initial: "x > 0.2 && x < 0.6 ? 1 : 0"}}}}
        time: {{end: 2}}""")

    c = results.summary["fields"]["c"]
    assert c["mean"] == approx(0.4 / (2 - 0.04 * np.pi), rel=1e-4)
    assert -1e-6 < c["min"] and c["max"] < 1 + 1e-6
    assert np.nanmax(results["c"][:, 24:]) > 0.1


def test_the_capacitance_method_agrees_with_multigrid(septa):
    tight = septa.run(WAKE, "solver={preconditioner: multigrid, tolerance: 1e-12}", output="tight")

    usual = septa.run(WAKE)

    assert usual.summary["solves"]["p"]["preconditioner"] == "capacitance"
    assert usual.summary["forces"]["rod"] == approx(tight.summary["forces"]["rod"], rel=1e-5)
    assert usual.summary["max_divergence"] < 1e-7
    assert_close_fields(usual, tight, 1e-6)


@pytest.mark.parametrize("changes", [[], ["grid.cells=[160, 128]", "time.end=0.05"],
                                     ["flow.model=stokes", "flow.initial=null", "time=null"]])
def test_ranks_agree_with_one(septa, changes):
    one = septa.run(WAKE, *changes, output="one")

    several = septa.run(WAKE, *changes, ranks=2 if changes else 4)

    assert several.summary["forces"]["rod"] == approx(one.summary["forces"]["rod"], rel=1e-4)
    assert_close_fields(several, one, 1e-5)


def test_a_wake_resumes_to_the_bit(septa):
    whole = septa.run(WAKE, flags=["--resume"], output="whole")

    septa.run(WAKE, "time.max_steps=7", flags=["--resume"])

    assert_same_results(septa.run(WAKE, flags=["--resume"]), whole)


def test_a_part_from_a_file_is_the_body_that_its_formula_is(septa):
    corners = [f"vertex {x} {y} {z}" for x in (-310, 270) for y in (-220, 240) for z in (-190, 330)]
    facets = ["\n".join(["facet normal 0 0 0", "outer loop", *(corners[n] for n in triangle),
                         "endloop", "endfacet"])
              for a, b, c, d in CUBE_FACES for triangle in ((a, b, c), (a, c, d))]
    septa.write("box.stl", "\n".join(["solid box", *facets, "endsolid box\n"]))
    case = """
        grid: {cells: [24, 16, 16], size: [3, 2, 2], origin: [-1, -1, -1],
               solids: {box: {file: box.stl, scale: 0.001, angle: 0.4, axis: [1, 2, 3]}}}
        flow: {model: navier-stokes, viscosity: 0.05, initial: [1, 0, 0],
               boundaries: {xmin: {velocity: [1, 0, 0]}, xmax: outflow}}
        time: {end: 0.2}"""
    shape = "abs(x + 0.02) < 0.29 && abs(y - 0.01) < 0.23 && abs(z - 0.07) < 0.26"

    drawn = septa.run(case, output="drawn").summary
    written = septa.run(case, f"grid.solids.box={{shape: {shape}, angle: 0.4, axis: [1, 2, 3]}}")

    assert drawn["solids"]["box"]["volume"] == approx(0.58 * 0.46 * 0.52, rel=0.01)
    for load in ("forces", "torques"):
        assert drawn[load]["box"] == approx(written.summary[load]["box"], rel=1e-3, abs=1e-5)


def test_the_shipped_part_comes_with_its_case_and_replaces_no_file(septa):
    case = septa.write("mine.yaml", septa.call("new", "bracket").stdout)

    volume = septa.run(case, "time.max_steps=1").summary["solids"]["bracket"]["volume"]

    hole = 12 * 16 * np.sin(np.pi / 12)
    assert volume == approx(1e-9 * 3 * (400 - hole + 17 * 20), rel=0.005)
    mine = septa.write("bracket.stl", "my own")
    assert "stays as it is" in septa.call("new", "bracket").stderr
    assert mine.read_text() == "my own"
