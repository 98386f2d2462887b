"""Rasters as layers, lists of cells, real wells, particles, and what is refused about them."""

import numpy as np
import pytest
import vtk
from numpy.testing import assert_allclose
from pytest import approx
from vtk.util.numpy_support import vtk_to_numpy

AQUIFER = """
    grid:
      cells: [10, 4, 2]
      size: [100, 40]
      layers: {top: 20, bottoms: [10, 0]}
    flow:
      model: darcy
      permeability: 2
      boundaries: {xmin: {pressure: 15}}
"""
UNCONFINED = ["flow.unconfined=true", "flow.specific_yield=0.2"]
SOIL = ["flow.soil={alpha: 0.3, n: 2, residual: 0.05, saturated: 0.4}"]
PUMPS = "flow.exchanges=[{name: pumps, cells: cells.csv}]"


def read(reader, path):
    reader.SetFileName(str(path))
    reader.Update()
    return reader.GetOutput()


def test_a_raster_gives_layers_and_frames_their_elevations(septa):
    tops = 20 + np.arange(10) + 0.0 * np.arange(4)[:, None]
    tops[0, 9] = -9999
    septa.write("top.asc", "ncols 10\nnrows 4\nxllcorner 0\nyllcorner 0\ncellsize 10\n"
                "NODATA_value -9999\n" + "\n".join(" ".join(map(str, row)) for row in tops))
    results = septa.run(AQUIFER, "grid.layers.top={file: top.asc}", "flow.boundaries={zmin: "
                        "{pressure: 0}, zmax: {pressure: z}}", "flow.permeability=[0, 0, 1]",
                        "output.probes={a: [85, 5, 23]}")

    assert_allclose(results["elevation"][1, 0], (10 + tops[3]) / 2)
    assert_allclose(results["p"], results["elevation"], rtol=1e-7)
    assert np.argwhere(np.isnan(results["p"])).tolist() == [[0, 3, 9], [1, 3, 9]]
    assert results.summary["probes"]["a"]["p"] == approx(23)
    frame = read(vtk.vtkXMLStructuredGridReader(), results.frames()[-1][1])
    corners = vtk_to_numpy(frame.GetPoints().GetData()).reshape(3, 5, 11, 3)
    assert_allclose(corners[2, 0, 1:-1, 2], 19.5 + np.arange(1, 10))
    assert frame.GetNumberOfCells() == 80


def test_a_well_in_a_rotated_tensor_has_the_pressure_of_papadopulos(septa):
    for x, y in (0, 0), (5, 5), (-3, 4):
        results = septa.run(f"""
            parameters: {{a: 5.5, b: 4.5, g: sqrt(10)}}
            fields: {{X: x - {x}, Y: y - {y}}}
            grid: {{cells: [61, 61], size: [610, 610], origin: [-305, -305]}}
            flow:
              model: darcy
              permeability: {{xx: a, yy: a, xy: b}}
              wells: [{{name: W, at: [{x}, {y}], radius: 0.1, rate: -100}}]
              boundaries:
                default: {{pressure: 100/(4*pi*g) * ln((a*X^2 - 2*b*X*Y + a*Y^2)/g)}}
        """, output=f"at{x}")

        ellipse = 0.1 * (10**0.25 + 10**-0.25) / 2
        exact = 100 / (2 * np.pi * np.sqrt(10)) * np.log(ellipse)
        assert results.summary["wells"]["W"]["pressure"] == approx(exact, rel=0.002)


@pytest.mark.parametrize("x", [50, 61, 75])
def test_a_well_draws_on_two_rivers_by_its_true_distances(septa, x):
    results = septa.run(f"""
        grid: {{cells: [20, 20], size: [1000, 1000]}}
        flow:
          model: darcy
          permeability: 1
          wells: [{{name: W, at: [{x}, 500], radius: 0.1, pressure: -1}}]
          boundaries: {{xmin: {{pressure: 0}}, xmax: {{pressure: 0}}}}
    """)

    rate = results.summary["wells"]["W"]["rate"]
    assert results.summary["boundary_flux"]["flow"]["xmax"] == approx(-rate * x / 1000, rel=1e-6)


@pytest.mark.parametrize("along, widths", [([3, 2, 2.5], [1, 1, 1]), ([8, 0.6, -3], [1, 1, 1]),
                                           ([1, -1, 0], [1, 1, 1]), ([10, 4, 1.5], [5, 5, 1])])
def test_a_slanted_bore_in_a_full_tensor_has_the_rate_of_a_line_sink(septa, along, widths):
    tensor = np.array([[3, 1, -1], [1, 2, 0.5], [-1, 0.5, 1]])
    half = 10.5 * np.array(widths)
    end = (1 - 1e-6) * np.array(along) / np.abs(along / half).max()
    # Across the bore, these coordinates make the ground isotropic and the bore an ellipse.
    plane = np.linalg.svd([end])[2][1:]
    principal, axes = np.linalg.eigh(plane @ tensor @ plane.T)
    square = " + ".join("(({})*x + ({})*y + ({})*z)^2".format(*row)
                        for row in axes.T @ plane / np.sqrt(principal)[:, None])
    radius = 0.01 * np.mean(principal**-0.5)
    results = septa.run(f"""
        grid: {{cells: [21, 21, 21], size: {(2 * half).tolist()}, origin: {(-half).tolist()}}}
        flow:
          model: darcy
          permeability: {{xx: 3, yy: 2, zz: 1, xy: 1, xz: -1, yz: 0.5}}
          boundaries: {{default: {{pressure: "ln(({square} + 0.05)/{radius**2})/2"}}}}
          wells: [{{name: W, path: {[(-end).tolist(), end.tolist()]}, radius: 0.01, pressure: 0}}]
    """)

    assert -results.summary["wells"]["W"]["rate"] == approx(
        2 * np.pi * np.sqrt(principal.prod()) * 2 * np.linalg.norm(end), rel=0.015)


def test_a_horizontal_bore_has_the_pressure_of_thiem(septa):
    results = septa.run("""
        grid: {cells: [4, 41, 41], size: [8, 41, 41], origin: [0, -20.5, -20.5]}
        flow:
          model: darcy
          permeability: 3
          wells: [{name: W, path: [[0, 0, 0], [3, 0, 0], [8, 0, 0]], radius: 0.05, rate: -8}]
          boundaries:
            xmin: {flux: 0}
            xmax: {flux: 0}
            default: {pressure: ln(y^2 + z^2) / (12*pi)}
    """)

    assert results.summary["wells"]["W"]["pressure"] == approx(np.log(0.05) / (6 * np.pi),
                                                               rel=0.002)


@pytest.mark.parametrize("table", [
    "time,layer,row,column,rate\n0,2,1,3,-1\n0,2,1,3,-2\n4,1,4,10,5\n",
    "Time (d);X;Y;Z;Rate\r\n0;25;35;5;-1,0\r\n0;21;39;1;-2,0\r\n4;95;5;15;5,0\r\n",
    ",time,x,y,layer,rate\n0,0,25,35,2,-3\n1,4,95,5,1,5\n",
])
def test_a_list_holds_from_its_time_to_the_next(septa, table):
    septa.write("cells.csv", table)
    results = septa.run(AQUIFER, PUMPS, "flow.boundaries={}", "flow.permeability=0",
                        "flow.storage=1e-3", "time={end: 6}")

    expected = np.zeros((2, 4, 10))
    expected[0, 3, 2], expected[1, 0, 9] = -12, 10
    assert_allclose(results["p"], expected, atol=1e-9)


def test_a_fixed_head_comes_and_goes(septa):
    septa.write("cells.csv", "time,x,y,z,pressure,active\n1,95,5,5,18,1\n2,95,5,5,0,0\n")
    results = septa.run(AQUIFER, "flow.fixed=[{name: lake, cells: cells.csv}]",
                        "time={periods: [{length: 3, steps: 3}]}", "output.probes={a: [95, 5, 5]}")

    assert results.history["a.p"] == approx([15, 15, 18, 15])
    assert results.summary["balance"]["flow"] < 1e-7


def test_an_aquifer_without_recharge_drains_to_its_base(septa):
    results = septa.run(AQUIFER, *UNCONFINED, "flow.boundaries.xmin=seepage")

    assert_allclose(results["saturation"], 0, atol=1e-6)


@pytest.mark.parametrize("spread, seed", [(1.5, 1), (2.5, 9), (2.5, 10), (3.5, 7)])
def test_a_rough_and_partly_dry_slope_sheds_its_rain(septa, spread, seed):
    np.save(septa.folder / "a.npy", np.random.default_rng(seed).normal(0, spread, (1, 40, 40)))
    results = septa.run("""
        fields: {a: {file: a.npy}}
        grid:
          cells: [40, 40, 1]
          size: [1000, 1000]
          layers: {top: 100, bottoms: [x/40 + 4*sin(y/90)*sin(x/70)]}
        flow:
          model: darcy
          permeability: 5*exp(a)
          unconfined: true
          recharge: "x < 700 ? 3e-4 : 0"
          boundaries: {xmin: {pressure: 8}}
    """)

    assert abs(results.summary["boundary_flux"]["flow"]["xmin"]) == approx(210, rel=1e-7)


SLOPE = """
    grid: {cells: [10, 1, 1], size: [1000, 10], layers: {top: 30 + x/20, bottoms: [x/20]}}
    flow:
      model: darcy
      permeability: 10
      unconfined: true
      specific_yield: 0.1
      initial: 10 + x/20
      boundaries: {xmin: {pressure: 10}}
"""


@pytest.mark.parametrize("time", ["{end: 3650}", "{periods: [{length: 3650, steps: 120}]}"])
def test_a_slope_drains_to_the_level_of_its_outlet(septa, time):
    results = septa.run(SLOPE, f"time={time}")

    assert_allclose(30 * results["saturation"].ravel(), [7.5, 2.5] + 8 * [0], atol=1e-6)
    assert results.summary["balance"]["flow"] < 1e-6


def test_dry_cells_allow_a_very_short_step(septa):
    results = septa.run(SLOPE, "flow.initial=max(10, x/20 - 1)",
                        "time={end: 1e-8, step: 1e-9}")

    assert_allclose(30 * results["saturation"].ravel(), [7.5, 2.5] + 8 * [0], atol=1e-6)


@pytest.mark.parametrize("feed", ["flow.recharge=0",
                                  "flow.fixed=[{name: lake, where: x < 30, pressure: 10}]"])
def test_uneven_bedrock_without_recharge_has_a_level_water_table(septa, feed):
    results = septa.run(SLOPE, "grid={cells: [36, 24, 2], size: [1200, 800], layers: {top: 100, "
                        "bottoms: [15 + x/20 + 4*sin(y/60), x/20 + 6*sin(y/60)*cos(x/90)]}}",
                        "flow.initial=0", feed)

    assert_allclose(results["p"], 10, rtol=1e-7)


@pytest.mark.parametrize("time", [[], ["time={periods: [{length: 1, steady: true}]}"]])
def test_uneven_bedrock_drains_from_a_high_start(septa, time):
    results = septa.run(SLOPE, "grid={cells: [30, 20, 1], size: [1200, 800], layers: {top: 100, "
                        "bottoms: [x/20 + 6*sin(y/60)*cos(x/90)]}}", "flow.initial=100",
                        "flow.specific_yield=0", *time)

    assert_allclose(results["p"][..., :2], 10, rtol=1e-7)


@pytest.mark.parametrize("start", [("flow.initial=100", "flow.specific_yield=0"),
                                   ("flow.initial=steady", "time={end: 100}")])
def test_rough_bedrock_with_hollows_that_nothing_feeds_sheds_its_rain(septa, start):
    random = np.random.default_rng(3)
    x, y = np.meshgrid(np.arange(20, 1200, 40), np.arange(20, 800, 40))
    base = x / 20 + 6 * np.sin(y / 60) * np.cos(x / 90)
    np.save(septa.folder / "base.npy", random.normal(base, 2))
    np.save(septa.folder / "k.npy", 10 * np.exp(random.normal(0, 3, (1, 20, 30))))
    results = septa.run(SLOPE, "grid={cells: [30, 20, 1], size: [1200, 800], layers: {top: 100, "
                        "bottoms: [{file: base.npy}]}}", "flow.permeability={file: k.npy}",
                        'flow.recharge="x > 880 && y < 200 ? 1e-4 : 0"', *start)

    assert results.summary["boundary_flux"]["flow"]["xmin"] == approx(-6.4, rel=1e-5)


@pytest.mark.parametrize("start", ["0", "x/50", "x/50 - 0.01"])
def test_a_basin_on_a_dry_slope_stores_its_recharge(septa, start):
    results = septa.run(SLOPE, "grid={cells: [30, 30, 1], size: [300, 300], layers: {top: 30, "
                        "bottoms: [x/50]}}", "flow.boundaries={}", f"flow.initial={start}",
                        "flow.recharge=(abs(x - 200) < 20 && abs(y - 150) < 20) * 0.1",
                        "time={end: 10}")

    depths = results["saturation"] * 2 * (30 - results["elevation"])
    assert 0.1 * depths.mean() * 300**2 == approx(0.1 * 40**2 * 10, rel=1e-5)


def test_a_mound_spreads_over_a_dry_bed_as_barenblatt_found(septa):
    results = septa.run(SLOPE, "grid={cells: [60, 60, 1], size: [200, 200], layers: {top: 20, "
                        "bottoms: [0]}}", "flow.boundaries={}", "flow.specific_yield=0.2",
                        "flow.initial=max(0, 5*(1 - (x^2 + y^2)/2500))", "time={end: 5}")

    x, y = np.meshgrid(results["x"], results["y"])
    spread = np.sqrt(1 + 5 / 1.25)
    exact = 5 / spread * np.maximum(0, 1 - (x**2 + y**2) / (2500 * spread))
    assert np.abs(results["p"][0] - exact).max() < 0.02 * exact.max()


GARDNER = """
    grid: {cells: [100], size: [1]}
    flow:
      model: darcy
      permeability: 0.5
      soil: {water_content: 0.1 + 0.3*exp(3*psi), relative_permeability: exp(3*psi)}
      boundaries: {xmin: {pressure: 0}}
"""


@pytest.mark.parametrize("demand", [0.02, 0.03, 10])
def test_evaporation_is_held_to_the_limit_of_gardner(septa, demand):
    results = septa.run(GARDNER, f"flow.boundaries.xmax={{type: seepage, flux: {-demand}}}")

    assert -results.summary["boundary_flux"]["flow"]["xmax"] == approx(
        min(demand, 0.5 / np.expm1(3)), rel=0.01)


@pytest.mark.parametrize("sink", ["flow.boundaries.xmax={flux: -0.1}",
                                  "flow.exchanges=[{name: a, where: x > 0.95, rate: -2}]"])
@pytest.mark.parametrize("soil", [[], ["flow.soil={alpha: 9, n: 2, residual: 0, saturated: 0.4}"]])
def test_a_soil_that_is_drawn_dry_is_named(septa, sink, soil):
    results = septa.run(GARDNER, "grid.cells=[20]", "time={end: 10}", sink, *soil, status=3)

    assert "more water is drawn near (0.975) than the ground can yield" in results.stderr


def test_rain_on_a_clay_takes_whole_steps(septa):
    results = septa.run("""
        grid: {cells: [20], size: [2]}
        flow:
          model: darcy
          permeability: 0.048
          soil: {alpha: 0.8, n: 1.09, residual: 0.065, saturated: 0.41}
          initial: x - 1
          boundaries: {xmin: free-drainage, xmax: {type: seepage, flux: 0.08}}
        time: {periods: [{length: 2, steps: 100}]}
    """)

    assert results.summary["steps"] == 100
    assert results.summary["boundary_flux"]["flow"]["xmax"] == approx(0.048, rel=1e-6)


def test_uneven_bedrock_keeps_its_water_and_solute_through_a_dry_season(septa):
    end = septa.run(SLOPE, "grid={cells: [15, 10, 1], size: [600, 400], layers: {top: 70, "
                    "bottoms: [x/20 + 6*sin(y/60)*cos(x/90)]}}", "flow.boundaries={}",
                    "flow.initial=1 + x/20 + 6*sin(y/60)*cos(x/90)", "time={end: 730}",
                    "flow.recharge={series: [[0, 1e-3], [100, 0], [630, 1e-3]], interpolate: step}",
                    "scalars.C={capacity: 0.1, fluid_capacity: 1, initial: 1}",
                    "flow.inflow={C: 3}")

    water = 0.1 * end["saturation"] * 2 * (70 - end["elevation"])
    assert water.mean() == approx(0.1 + 0.2, rel=1e-6)
    assert (water * end["C"]).mean() == approx(0.1 + 3 * 0.2, rel=1e-5)


@pytest.mark.parametrize("time", ["{end: 365}", "{end: 365, step: 5}"])
def test_evapotranspiration_from_below_the_base_ends_with_the_water(septa, time):
    results = septa.run(SLOPE, "grid.layers={top: 2, bottoms: [0]}", "flow.boundaries={}",
                        "flow.initial=1", "flow.evapotranspiration={rate: 2e-3, surface: 2, "
                        "depth: 3}", f"time={time}", "output.probes={a: [50, 5, 1]}")

    t, head = (np.array(results.history[key]) for key in ("time", "a.p"))
    assert_allclose(np.maximum(head, 0), np.maximum(2 * np.exp(-t / 150) - 1, 0), atol=2e-3)
    assert results.summary["exchanges"]["evapotranspiration"]["rate"] == approx(0, abs=1e-8)
    assert results.summary["balance"]["flow"] < 1e-6


def test_evapotranspiration_dries_uneven_bedrock(septa):
    results = septa.run(SLOPE, "grid={cells: [15, 10, 1], size: [600, 400], layers: {top: 70, "
                        "bottoms: [x/20 + 6*sin(y/60)*cos(x/90)]}}", "flow.boundaries={}",
                        "flow.initial=3 + x/20", "time={end: 4000, step: 20}",
                        "flow.evapotranspiration={rate: 4e-3, surface: 30 + x/20, depth: 40}")

    assert_allclose(results["saturation"], 0, atol=1e-8)
    assert results.summary["balance"]["flow"] < 1e-6


def water_under_a_table(psi):
    return 0.2 * np.clip(psi / 10 + 0.5, 0, 1)


def water_in_soil(psi):
    return 0.05 + 0.35 / np.hypot(1, 0.3 * np.minimum(psi, 0))


@pytest.mark.parametrize("time", ["{end: 40, step: 4}", "{end: 40}"])
@pytest.mark.parametrize("ground, water, capacity, sorption", [
    (UNCONFINED, water_under_a_table, "0.2", 0),
    (SOIL, water_in_soil, "water_content", 0),
    (SOIL, water_in_soil, "water_content + 0.1*C", 0.05),
], ids=["water table", "soil", "sorbing soil"])
def test_a_mound_that_spreads_keeps_its_solute(septa, ground, water, capacity, sorption, time):
    end = septa.run(AQUIFER, *ground, "flow.boundaries={}", "flow.initial=16 - x/10",
                    "flow.recharge=0.01", "flow.inflow={C: 3}", f"time={time}",
                    f"scalars.C={{capacity: {capacity}, fluid_capacity: 1, conductivity: 0.01, "
                    "initial: x/50}", "solver.tolerance=1e-10")

    def mass(head, c):
        return 1000 * (water(head - end["elevation"]) * c + sorption * c**2).sum()

    x = np.broadcast_to(np.arange(5, 100, 10), (2, 4, 10))
    gained = mass(end["p"], end["C"]) - mass(16 - x / 10, x / 50)
    assert gained == approx(3 * 0.01 * 4000 * 40, rel=2e-6)
    assert end.summary["balance"]["C"] < 1e-6


@pytest.mark.parametrize("time", [[], ["time={end: 400, step: 0.5}"]], ids=["steady", "in steps"])
@pytest.mark.parametrize("x, y", [(0, 0), (0, 2.5), (2.5, 2.5), (1e-3, -1)])
def test_a_particle_reaches_a_well_in_the_time_of_radial_flow(septa, x, y, time):
    path = septa.run(f"""
        grid: {{cells: [80, 80], size: [400, 400], origin: [-200, -200]}}
        flow:
          model: darcy
          permeability: 1
          wells: [{{name: W, at: [{x}, {y}], radius: 0.1, rate: -100}}]
          boundaries: {{default: {{pressure: 25/pi * ln((x - {x})^2 + (y - {y})^2)}}}}
        particles: {{a: {{at: [[{x + 150}, {y + 20}]], porosity: 0.25}}}}
    """, *time).table("particles/a.csv")

    assert path["time"][-1] == approx(np.pi * (150**2 + 20**2) * 0.25 / 100, rel=0.01)
    assert [path["x"][-1], path["y"][-1]] == approx([x, y], abs=1e-9)


def test_particles_follow_a_changing_flow_there_and_back(septa):
    case = (AQUIFER, "flow.boundaries.xmax={flux: -0.5 - 0.1*t}", "time={end: 10}",
            "particles={ahead: {at: [[12, 7, 3]], porosity: 0.25}, "
            "back: {at: [[52, 7, 3]], porosity: 0.25, direction: backward}}")
    results = septa.run(*case)

    for name, end in ("ahead", 52), ("back", 12):
        path = results.table(f"particles/{name}.csv")
        assert [path[key][-1] for key in ("time", "x", "y", "z")] == approx([10, end, 7, 3], 1e-6)
    lines = read(vtk.vtkXMLPolyDataReader(), results.folder / "particles/back.vtp")
    assert_allclose(vtk_to_numpy(lines.GetPoints().GetData())[:, 0], path["x"])
    assert lines.GetNumberOfLines() == 1


def test_recharge_buries_a_particle_as_vogel_says(septa):
    results = septa.run(AQUIFER, "flow.boundaries={xmax: {pressure: 15}}", "flow.recharge=1e-5",
                        "particles={a: {at: [[20, 7, 19]], porosity: 0.25}}", *UNCONFINED)

    path = results.table("particles/a.csv")
    inner = path["x"] < 81  # the flow turns upward at the outlet
    assert_allclose(path["z"][inner], 15 * 20 / path["x"][inner], rtol=0.005)
    assert_allclose(path["time"][inner], 0.25 * 15 / 1e-5 * np.log(path["x"][inner] / 20),
                    rtol=0.005)


def test_a_backward_path_ends_at_the_water_table_under_a_dry_layer(septa):
    path = septa.run(SLOPE, "grid={cells: [10, 1, 2], size: [1000, 10], layers: {top: 60, "
                     "bottoms: [30, 0]}}", "flow.boundaries={xmax: {pressure: 18}}",
                     "flow.recharge=1e-3", "particles={b: {at: [[995, 5, 9]], porosity: 0.25, "
                     "direction: backward}}").table("particles/b.csv")

    # Dupuit's mound, at the centre of the last cell of the path.
    assert 400 < path["x"][-1] < 500
    assert path["z"][-1] == approx(np.sqrt(18**2 + 1e-4 * (1000**2 - 450**2)), rel=1e-3)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_particles_rest_under_a_water_table_that_rises_evenly(septa, direction):
    path = septa.run(SLOPE, "grid.layers={top: 20, bottoms: [0]}", "flow.boundaries={}",
                     "flow.initial=6", "flow.recharge=0.01", "time={end: 100}",
                     "particles={a: {at: [[5, 5, 5.5]], porosity: 0.1, "
                     f"direction: {direction}}}}}").table("particles/a.csv")

    assert path["time"][-1] == approx(100)
    assert_allclose(path["z"], 5.5, rtol=1e-6)


@pytest.mark.parametrize("time, descending", [
    ("{end: 200}", ""), ("{end: 200, step: 200}", ""), ("{periods: [{length: 200, steps: 3}]}", ""),
    ("{periods: [{length: 200, steps: 3}]}", "recharge")])
@pytest.mark.parametrize("start, recharge", [(7, 0.01), (17, -0.01)])
def test_particles_rest_as_a_water_table_crosses_layers(septa, time, start, recharge, descending):
    results = septa.run(AQUIFER, *UNCONFINED, "flow.boundaries={}", "flow.permeability=1e4",
                        "grid.cells=[3, 1, 4]", "grid.layers.bottoms=[15, 10, 5, 0]",
                        f"flow.initial={start}", f"flow.recharge={recharge}", f"time={time}",
                        f"flow.water_table.descending=[{descending}]",
                        "particles.low={at: [[50, 5, 6.9]], porosity: 0.2}",
                        "particles.high={at: [[50, 5, 12]], porosity: 0.2}",
                        f"particles.high.direction={'backward' if start < 12 else 'forward'}")

    # The water at 12 enters, or leaves, halfway through.
    for name, z, age in ("low", 6.9, 200), ("high", 12, 100):
        path = results.table(f"particles/{name}.csv")
        assert_allclose(path["z"], z, rtol=1e-5)
        assert path["time"][-1] == approx(age, rel=1e-5)


def test_a_particle_keeps_its_speed_as_it_rises_into_a_dry_layer(septa):
    # Water wells up from below, and lifts a table whose slope is 1e-5 from 7 to 17.
    level = "7 + t/20 - 1e-5*x"
    path = septa.run(AQUIFER, *UNCONFINED, "flow.permeability=1e3", "flow.initial=7 - 1e-5*x",
                     "grid.cells=[5, 1, 4]", "time={end: 200}",
                     "grid.layers.bottoms=[15, 10, 5, 0]", "flow.boundaries={zmin: {flux: 0.01}, "
                     f"xmin: {{pressure: {level}}}, xmax: {{pressure: {level}}}}}",
                     "particles={a: {at: [[45, 5, 6.99]], porosity: 0.2}}").table("particles/a.csv")

    assert [path["x"][-1] - 45, path["z"][-1] - 6.99] == approx([10, 10], rel=0.02)


def test_sorbed_solute_is_kept_through_seasons_and_a_restart(septa):
    case = (AQUIFER, *UNCONFINED, "flow.boundaries={}", "flow.initial=6",
            "flow.exchanges=[{name: pumps, where: layer == 2, inflow: {C: 1}, "
            "rate: {series: [[0, 0.01], [12, -0.01], [24, 0.01]], interpolate: step}}]",
            "scalars.C={capacity: 1, fluid_capacity: 1}", "time={end: 36, step: 1}")
    whole = septa.run(*case, output="whole")
    septa.run(*case, "time.max_steps=24")

    assert_allclose(septa.run(*case, flags=["--resume"])["C"], whole["C"], rtol=1e-9)


@pytest.mark.parametrize("ground, fields", [
    (UNCONFINED, {"saturation": 0.75}),
    (["flow.soil={water_content: 0.4*exp(psi/10), relative_permeability: 1}"],
     {"psi": 5, "water_content": 0.4})], ids=["water table", "soil"])
def test_integrals_and_means_take_the_fields_of_wet_ground(septa, ground, fields):
    results = septa.run(AQUIFER, *ground, "flow.initial=15", "time={end: 1}",
                        f"output.means.fields=[{', '.join(fields)}]",
                        *(f"output.integrals.{name}={name}/80000" for name in fields))

    assert results.summary["integrals"] == approx(fields)
    assert {name: results[f"{name}_mean"].mean() for name in fields} == approx(fields)


def test_particles_circle_in_a_prescribed_flow_and_survive_a_restart(septa):
    case = """
        grid: {cells: [64, 64], size: [2, 2], origin: [-1, -1]}
        flow: {model: prescribed, velocity: [-y, x]}
        particles: {a: {at: [[0.5, 0]]}}
        time: {end: pi, step: pi/200}
    """
    septa.run(case, "time.max_steps=50")
    path = septa.run(case, flags=["--resume"]).table("particles/a.csv")

    assert_allclose(path["x"] + 1j * path["y"], 0.5 * np.exp(1j * path["time"]), atol=2e-3)
    assert path["time"][[0, -1]] == approx([0, np.pi])


@pytest.mark.parametrize("model", ["stokes", "navier-stokes"])
def test_particles_keep_their_speeds_in_poiseuille_flow(septa, model):
    path = septa.run(f"""
        grid: {{cells: [16, 32], size: [2, 1], periodic: [x]}}
        flow: {{model: {model}, viscosity: 1, force: [8, 0]}}
        particles: {{a: {{at: [[0, 0.03], [0, 0.2], [0, 0.5]], duration: 5}}}}
    """).table("particles/a.csv")

    assert_allclose(path["x"], 4 * path["y"] * (1 - path["y"]) * path["time"], rtol=0.003)
    assert (path["time"] == 5).sum() == 3


def test_ranks_keep_the_columns_that_roots_reach_down(septa):
    case = (AQUIFER, *UNCONFINED, "grid={cells: [6, 12], size: [100, 20]}", "flow.initial=17",
            "flow.evapotranspiration={rate: 0.01, surface: 20, depth: 14}",
            "time={end: 20, step: 2}", "solver.tolerance=1e-11",
            "scalars.C={capacity: 0.5, fluid_capacity: 1, initial: 1, advection: upwind}")
    alone = septa.run(*case)

    assert_allclose(septa.run(*case, output="split", ranks=2)["C"], alone["C"], rtol=1e-6)


def test_ranks_write_the_same_paths_and_whole_frames(septa):
    case = (AQUIFER, "flow.wells=[{name: W, at: [50, 20], radius: 0.1, rate: -20}]", *UNCONFINED,
            "particles={a: {well: W, count: 5, direction: backward, porosity: 0.2}}",
            "solver.tolerance=1e-12")
    alone = septa.run(*case)
    split = septa.run(*case, output="split", ranks=2)

    for key, column in alone.table("particles/a.csv").items():
        assert_allclose(split.table("particles/a.csv")[key], column, rtol=1e-6, atol=1e-6)
    frame = read(vtk.vtkXMLPStructuredGridReader(), split.frames()[-1][1])
    assert_allclose(vtk_to_numpy(frame.GetCellData().GetArray("p")), alone["p"].ravel(), rtol=1e-8)


@pytest.mark.parametrize("changes, status, words", [
    (['grid.layers.bottoms=[10, "x > 90 && y < 10 ? 11 : 0"]'], 2, "at (95, 5), above the top"),
    (["grid.layers.bottoms=[10]"], 2, "gives 2 layers"),
    (["output.probes={a: [5, 5, 21]}"], 2, "outside the layers"),
    ([*UNCONFINED, "flow.boundaries={}", "flow.recharge=1"], 2, "level in the region around ("),
    ([*UNCONFINED, "flow.wells=[{name: Ida, at: [55, 25], radius: 0.1, rate: -1e4}]"], 3,
     "the well Ida at (55, 25) cannot yield"),
    ([*UNCONFINED, "flow.exchanges=[{name: pit, cells: [[55, 25, 5]], rate: -1e4}]"], 3,
     "near (55, 25,"),
    ([*UNCONFINED, "flow.boundaries={}", "flow.recharge=2e-4",
      "flow.evapotranspiration={rate: 1e-4, surface: 20, depth: 2}"], 3, "than can leave it"),
    ([*UNCONFINED, "grid.layers={top: 120, bottoms: [110, 100]}", "time={end: 1}"], 2,
     "has no initial, so its head would start at 0, below the base of the ground at 100"),
    ([*UNCONFINED, "flow.boundaries.zmax={type: seepage, flux: -1}"], 2, "cannot be negative"),
    (["flow.wells=[{name: W, at: [55, 25], radius: 0.1, rate: -1, skin: -6}]"], 2,
     "skin is -6, which makes the well W act wider than its cells allow: it must be above -2.98"),
    (["flow.exchanges=[{name: r, where: x > 90, conductance: 1, stage: 15, bottom: 14 + y/20}]"],
     2, "has its bottom above its stage at (95, 35,"),
    ([*UNCONFINED, "flow.specific_yield=20"], 2, "specific_yield is above 1 at ("),
    (["flow.wells=[{name: W, at: [55, 25], radius: 0.1, rate: t - 1, pressure: 2}]",
      "time={end: 2}"], 2, "and it does both"),
    (["flow.boundaries={}"], 0, "nothing fixes its level in the region around ("),
    (["flow.unconfined=true", "time={end: 1}"], 2, "specific_yield"),
    ([*UNCONFINED, "flow.force=[0, 0, -10]"], 2, "holds gravity already"),
    ([*UNCONFINED, "flow.water_table.descending=[rain]"], 2, "has no exchange rain"),
    ([*UNCONFINED, "flow.water_table.descending=[recharge]", "flow.recharge=0.1", "time={end: 1}",
      "particles={a: {at: [[5, 5, 5]], porosity: 0.2}}"], 2, "needs time.periods"),
    ([*UNCONFINED, "flow.evapotranspiration={rate: 1e-3, surface: 16, depth: 3}",
      "scalars.C.boundaries.xmin={inflow: 1}"], 3, "C grows without end"),
    (["flow.boundaries.xmax=seepage"], 2, "needs flow.unconfined or flow.soil"),
    (["flow.soil={alpha: 1, n: 0.5, residual: 0, saturated: 0.4}"], 2, "must be above 1"),
    (["flow.barriers=[{around: x > 200, conductance: 1}]"], 2, "lies on no face"),
    (["flow.recharge=1", "scalars.C={}"], 2, "no value of C"),
    (["flow={model: stokes, viscosity: 1}"], 2, "only Darcy flow"),
    (["particles={a: {at: [[5, 5, 5]]}}"], 2, "porosity"),
])
def test_a_fault_is_named_with_its_place(septa, changes, status, words):
    assert words in septa.run(AQUIFER, *changes, status=status).stderr


@pytest.mark.parametrize("table, words", [
    ("x,y,z,rte\n5,5,5,1\n", "Did you mean 'rate'"),
    ("x,y,z,rate\n5,5,5,1\n5,50,5,1\n", "line 3: (5, 50, 5) lies outside"),
    ("layer,row,column,rate\n0,1,1,1\n", "line 2: layer is 0"),
    ("x,y,rate\n5,5,1\n", "no column z"),
    ("time,x,y,z,rate\n1,5,5,5,1\n", "a steady case has none"),
    ("5,5,5,1\n", "a line of names"),
])
def test_a_bad_list_of_cells_is_refused(septa, table, words):
    septa.write("cells.csv", table)
    assert words in septa.run(AQUIFER, PUMPS, status=2).stderr
