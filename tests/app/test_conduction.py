"""Heat conduction against closed-form answers.

Where the scheme is exact, as it is for piecewise linear fields, only the solver's error is allowed.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

EXACT = "solver.tolerance=1e-13"


def test_probes_lines_and_fluxes_of_a_linear_field(septa):
    results = septa.run("""
        grid:
          cells: [5, 4, 3]
          size: [1, 2, 3]
          stretch: {x: {tanh: 1.2}, y: {ratio: 1.4}, z: {widths: [0.5, 1.5, 1]}}
        scalars:
          T:
            conductivity: [2, 3, 5]
            boundaries: {default: {value: 7 + 2*x - y + 0.5*z}}
        output:
          probes: {inside: [0.3, 1.1, 2], face: [0, 0.7, 1], edge: [1, 2, 1], corner: [0, 0, 3]}
          lines: {diagonal: {from: [0, 0, 0], to: [1, 2, 3], points: 11}}
    """, EXACT)

    summary = results.summary
    assert {name: probe["T"] for name, probe in summary["probes"].items()} == approx(
        {"inside": 7.5, "face": 6.8, "edge": 7.5, "corner": 8.5}, rel=1e-10)
    line, along = results.table("lines/diagonal.csv"), np.linspace(0, 1, 11)
    assert list(line) == ["x", "y", "z", "T"]
    assert_allclose([line["x"], line["y"], line["z"]], np.outer([1, 2, 3], along), rtol=1e-15)
    assert_allclose(line["T"], 7 + 1.5 * along, rtol=1e-10)
    inward = {"xmin": -24, "xmax": 24, "ymin": 9, "ymax": -9, "zmin": -5, "zmax": 5}
    assert summary["boundary_flux"]["T"] == approx(inward, rel=1e-10)
    assert summary["diffusive_flux"]["T"] == approx(inward, rel=1e-10)
    assert summary["fields"]["T"]["mean"] == approx(7.75, rel=1e-10)
    assert abs(summary["balance"]["T"]) < 1e-11


def test_lines_are_second_order_up_to_the_boundary(septa):
    case = """
        grid: {size: [1, 1], stretch: {y: {tanh: 1}}}
        scalars: {T: {conductivity: 1, boundaries: {default: {value: exp(x)*sin(y)}}}}
        output: {lines: {across: {from: [0, 0.2], to: [1, 0.9], points: 401}}}
    """
    errors = []
    for n in (16, 64):
        results = septa.run(case, EXACT, f"grid.cells=[{n}, {n}]", output=f"n{n}")
        line = results.table("lines/across.csv")
        errors.append(np.abs(line["T"] - np.exp(line["x"]) * np.sin(line["y"])).max())

    assert np.log(errors[0] / errors[1]) / np.log(4) > 1.8


def test_zones_between_a_heat_flux_and_a_film(septa):
    results = septa.run("""
        grid: {cells: [10], size: [1]}
        scalars:
          T:
            conductivity:
              zones: [{where: x < 0.3, value: 2}, {where: x < 0.5, value: 50}]
              else: 4
            boundaries: {xmin: {flux: 60}, xmax: {transfer: 5, ambient: 20}}
        output: {probes: {hot: [0], cold: [1]}}
    """, EXACT)

    cold = 20 + 60 / 5
    drops = 60 * np.array([0.3 / 2, 0.2 / 50, 0.5 / 4])
    faces = cold + np.array([drops.sum(), drops[1:].sum(), drops[2], 0])
    assert_allclose(results["T"], np.interp(results["x"], [0, 0.3, 0.5, 1], faces), rtol=1e-10)
    assert results.summary["probes"]["hot"]["T"] == approx(faces[0], rel=1e-10)
    assert results.summary["probes"]["cold"]["T"] == approx(cold, rel=1e-10)
    assert results.summary["boundary_flux"]["T"] == approx({"xmin": 60, "xmax": -60}, rel=1e-10)


def test_sources_leave_through_the_ends_by_the_lever_rule(septa):
    results = septa.run("""
        grid: {cells: [10], size: [1]}
        scalars:
          T:
            conductivity: 3
            source: 4
            point_sources: [{at: [0.25], rate: 8}]
            boundaries: {default: {value: 0}}
    """, EXACT)

    assert results.summary["boundary_flux"]["T"] == approx({"xmin": -2 - 6, "xmax": -2 - 2})
    assert abs(results.summary["balance"]["T"]) < 1e-11


def test_each_part_of_a_face_takes_the_first_patch_that_covers_it(septa):
    # Without conduction along y, each row of cells is a rod of its own.
    results = septa.run("""
        grid: {cells: [5, 4], size: [1, 4]}
        scalars:
          T:
            conductivity: [2, 0]
            boundaries:
              xmin:
                - {where: y < 1, value: 10}
                - {where: y < 2, flux: 6}
                - {where: y < 3, transfer: 2, ambient: 8}
              xmax: {value: 0}
    """, EXACT)

    at_xmin = np.array([10, 3, 4, 0])
    assert_allclose(results["T"], np.outer(at_xmin, 1 - results["x"]), atol=1e-10)
    assert results.summary["boundary_flux"]["T"]["xmin"] == approx(2 * at_xmin.sum())


@pytest.mark.parametrize("thickness, flux", [
    ("20", 20 * 6),
    ("{zones: [{where: x < 0.5, value: 1}], else: 4}", 6 / (0.5 / 1 + 0.5 / 4)),
])
def test_thickness_carries_heat_in_proportion(septa, thickness, flux):
    results = septa.run("""
        grid: {cells: [6, 3], size: [1, 2]}
        scalars: {T: {conductivity: 3, boundaries: {xmin: {value: 1}, xmax: {value: 0}}}}
    """, EXACT, f"grid.thickness={thickness}")

    assert results.summary["boundary_flux"]["T"]["xmin"] == approx(flux, rel=1e-10)


@pytest.mark.parametrize("scheme", ["auto", "adi", "implicit"])
@pytest.mark.parametrize("interpolate, integral", [("linear", 0.3 * 3 + 0.4 * 2.5 + 0.3 * 1),
                                                   ("step", 0.3 * 2 + 0.4 * 4 + 0.3 * 1)])
def test_a_closed_box_stores_the_integral_of_a_series(septa, scheme, interpolate, integral):
    septa.write("power.csv", "0,2\n0.3,4\n0.7,1\n")
    results = septa.run(f"""
        grid: {{cells: [4, 3], size: [2, 1], thickness: 5}}
        scalars:
          T:
            conductivity: 1
            capacity: 4
            source: {{series: power.csv, interpolate: {interpolate}}}
        time: {{end: 1, step: 0.25, scheme: {scheme}}}
    """, EXACT)

    assert_allclose(results["T"], integral / 4, rtol=1e-10)
    assert {0.3, 0.7} <= set(results.history["time"])
    assert abs(results.summary["balance"]["T"]) < 1e-10


RING = """
    grid: {cells: [12, 5], size: [1, 1], periodic: [x, y]}
    scalars: {T: {conductivity: 1}}
"""
WAVE = "sin(2*pi*x + 1)"
WAVE_EIGENVALUE = (2 * 12 * np.sin(np.pi / 12)) ** 2  # of the three-point Laplacian on 12 cells


def wave(results):
    return np.tile(np.sin(2 * np.pi * results["x"] + 1), (5, 1))


def test_a_periodic_steady_state(septa):
    results = septa.run(RING, EXACT, f"scalars.T.source={WAVE}")

    assert_allclose(results["T"] - results["T"].mean(), wave(results) / WAVE_EIGENVALUE, atol=1e-12)


@pytest.mark.parametrize("scheme", ["auto", "adi", "implicit", "explicit"])
def test_a_periodic_wave_decays_at_its_eigenvalue(septa, scheme):
    results = septa.run(RING, EXACT, f"scalars.T.initial={WAVE}",
                        f"time={{end: 0.02, step: 2e-4, scheme: {scheme}}}")

    # Second order errs by less than (eigenvalue × step)² = 6e-5, and first order by 1e-3.
    assert_allclose(results["T"], wave(results) * np.exp(-0.02 * WAVE_EIGENVALUE), atol=6e-5)


def test_a_closed_body_settles_at_the_mean_weighted_by_capacity(septa):
    results = septa.run("""
        grid: {cells: [8, 3], size: [1, 1], stretch: {y: {ratio: 2}}}
        scalars:
          T:
            conductivity: 1 + y
            capacity: {zones: [{where: x < 0.25, value: 9}], else: 1}
            initial: {zones: [{where: x < 0.25, value: 100}], else: 20}
        time: {end: 100}
    """, EXACT)

    assert_allclose(results["T"], (2.25 * 100 + 0.75 * 20) / 3, rtol=1e-7)


def test_a_closed_steady_rod_carries_heat_from_source_to_sink(septa):
    results = septa.run("""
        grid: {cells: [8], size: [1], stretch: {x: {ratio: 1.3}}}
        scalars: {T: {conductivity: 2, boundaries: {xmin: {flux: 6}, xmax: {flux: -6}}}}
    """, EXACT)

    assert_allclose(np.diff(results["T"]) / np.diff(results["x"]), -3, rtol=1e-10)


def test_regions_cut_off_by_inactive_cells_have_their_own_answers(septa):
    # Two inactive columns leave a region at each wall, and an island between them.
    results = septa.run("""
        grid: {cells: [8, 3], size: [8, 3], active: abs(abs(x - 4) - 1.5) > 0.1}
        scalars:
          T: {conductivity: 1, initial: 7, boundaries: {xmin: {value: 1}, xmax: {value: 2}}}
        output: {lines: {row: {from: [0.5, 1.5], to: [7.5, 1.5], points: 8}}}
    """, EXACT)

    row = [1, 1, np.nan, 7, 7, np.nan, 2, 2]
    assert_allclose(results["T"], np.tile(row, (3, 1)), rtol=1e-10)
    assert_allclose(results.table("lines/row.csv")["T"], row, rtol=1e-10)


@pytest.mark.parametrize("time", [[], ["time={end: 50}"]])
def test_cells_without_conductivity_insulate_and_keep_their_value(septa, time):
    results = septa.run("""
        grid: {cells: [5, 4], size: [1, 4]}
        scalars:
          T:
            conductivity: {zones: [{where: y > 3, value: 0}], else: 2}
            initial: 7
            boundaries: {xmin: {value: 1}, xmax: {value: 0}}
    """, EXACT, *time)

    assert_allclose(results["T"][:3], np.tile(1 - results["x"], (3, 1)), atol=1e-7)
    assert_allclose(results["T"][3], 7, rtol=1e-12)
    assert results.summary["boundary_flux"]["T"]["xmin"] == approx(2 * 3, rel=1e-6)


def test_cells_without_capacity_are_a_plain_resistance(septa):
    # All the heat is in the last cell, which cools through the others as a capacitor discharges.
    results = septa.run("""
        grid: {cells: [5], size: [1]}
        scalars:
          T:
            conductivity: 2
            capacity: {zones: [{where: x > 0.8, value: 10}], else: 0}
            initial: 1
            boundaries: {xmin: {value: 0}}
        time: {end: 1, step: 0.005}
    """, EXACT)

    time_constant = (0.9 / 2) * (10 * 0.2)
    assert_allclose(results["T"], results["x"] / 0.9 * np.exp(-1 / time_constant), rtol=1e-4)
