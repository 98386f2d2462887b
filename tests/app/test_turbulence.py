"""Rotation, drag, viscosities that vary, upwinding, subgrid models and the law of the wall."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from resuming import assert_same_results

KARMAN = 0.41
BOX = """
grid: {cells: [4, 4], size: [40, 40], periodic: [x, y]}
flow: {model: navier-stokes, viscosity: 0, initial: [1, 0]}
time: {end: 2}
output: {fields: [], report: false}
"""
COLUMN = """
grid: {cells: [1, 16], size: [100, 1], periodic: [x]}
flow: {model: navier-stokes, viscosity: 1}
output: {fields: [], report: false}
"""
EDDIES = """
grid: {cells: [12, 12, 12], size: [2, 2, 2], periodic: [x, y], stretch: {z: {tanh: 0.8}}}
flow:
  model: navier-stokes
  viscosity: 1e-3
  initial: [sin(pi*y) + 0.5*noise(1), cos(pi*x) + 0.5*noise(2), 0.5*noise(3)]
time: {end: 0.2, step: 0.005}
output: {fields: [], report: false}
"""
HEIGHTS = (np.arange(16) + 0.5) / 16


def mean_of(results, name):
    return results.summary["fields"][name]["mean"]


@pytest.mark.parametrize("coriolis", ["3", "3 + 0*x"])
def test_an_inertial_oscillation_turns_clockwise(septa, coriolis):
    results = septa.run(BOX, f"flow.coriolis={coriolis}")

    assert [mean_of(results, name) for name in "uv"] == approx([np.cos(6), -np.sin(6)], abs=1e-3)


def test_rotation_does_no_work_on_a_stretched_grid(septa):
    energy = septa.run(EDDIES, "flow.viscosity=0", "flow.boundaries.default=slip",
                       "flow.coriolis=[1, 2, 3]").history["kinetic_energy"]

    assert energy[-1] == approx(energy[0], rel=1e-5)


@pytest.mark.parametrize("force, speed", [
    ("-u", np.exp(-2)), ("3 - 2*u", 1.5 - 0.5 * np.exp(-4)), ("-t*u", np.exp(-2)),
    ("-u*sqrt(u^2 + v^2)", 1 / 3), ("1e3*(2 - u)", 2), ("1e4*(1e-4 - u*abs(u))", 0.01),
])
def test_a_force_that_names_the_velocity_is_stable_and_accurate(septa, force, speed):
    assert mean_of(septa.run(BOX, f"flow.force=[{force}, 0]"), "u") == approx(speed, rel=2e-3)


def test_a_stiff_quadratic_drag_starts_from_rest(septa):
    results = septa.run(BOX, "flow.force=[1 - 1e4*u*abs(u), 0]", "flow.initial=[0, 0]")

    assert mean_of(results, "u") == approx(0.01, rel=1e-6)
    assert results.history["kinetic_energy"].max() < 0.5 * 0.0101 ** 2


def test_layers_of_two_viscosities_carry_one_stress(septa):
    results = septa.run(COLUMN, 'flow.viscosity="y < 0.5 ? 1 : 4"',
                        "flow.boundaries.ymax.velocity=[1, 0]")

    assert_allclose(results["u"].ravel(), np.minimum(1.6 * HEIGHTS, 0.6 + 0.4 * HEIGHTS), atol=1e-5)
    assert results.summary["dissipation"] == approx(1.6, rel=1e-4)


@pytest.mark.parametrize("precision", ["double", "single"])
def test_a_viscosity_follows_a_scalar(septa, precision):
    results = septa.run(
        COLUMN, "flow.viscosity=exp(300 - T)", "flow.boundaries.ymax.velocity=[1, 0]",
        "scalars.T={diffusivity: 1, initial: 300, "
        "boundaries: {ymin: {value: 300}, ymax: {value: 301}}}",
        "time.end=2", f"precision={precision}")

    assert_allclose(results["u"].ravel(), np.expm1(HEIGHTS) / np.expm1(1), atol=1e-3)


@pytest.mark.parametrize("index", [0.7, 2])
def test_a_power_law_fluid_in_a_channel(septa, index):
    results = septa.run(COLUMN, f"flow.viscosity=(2*strain_rate + 1e-4)^({index} - 1)",
                        "flow.force=[1, 0]", "flow.boundaries.ymax=slip")

    power = 1 + 1 / index
    assert_allclose(results["u"].ravel(), (1 - (1 - HEIGHTS) ** power) / power, atol=4e-3)


@pytest.mark.parametrize("viscosity, integral", [("0.1 + t", 0.6), ("t < 0.5 ? 1e-3 : 2", 1.0005)])
def test_a_viscosity_that_varies_in_time(septa, viscosity, integral):
    results = septa.run(BOX, "grid={cells: [1, 64], size: [100, 2*pi], periodic: [x, y]}",
                        f'flow.viscosity="{viscosity}"', "flow.initial=[sin(y), 0]", "time.end=1")

    assert results.summary["kinetic_energy"] == approx(np.exp(-2 * integral) / 4, rel=2e-3)


def test_a_formula_for_one_viscosity_gives_the_same_force_on_a_solid(septa):
    case = """
    grid: {cells: [24, 16], size: [3, 2], periodic: [x], solids: {post: (x-1)^2 + (y-0.9)^2 < 0.2}}
    flow: {model: navier-stokes, viscosity: 0.05, force: [1, 0]}
    time: {end: 0.5, step: 0.01, scheme: explicit}
    output: {fields: [], report: false}
    """
    number = septa.run(case, "flow.viscosity=0.0625").summary
    formula = septa.run(case, "flow.viscosity=0.0625 + 0*x", output="formula").summary

    assert formula["forces"]["post"] == approx(number["forces"]["post"], rel=1e-5)


def test_upwind_advection_is_of_third_order(septa):
    def error(cells):
        results = septa.run(BOX, f"grid={{cells: [{cells}, 1], size: [2*pi, 1], periodic: [x, y]}}",
                            "flow.initial=[-1, 1e-3*sin(x)]", "flow.advection=upwind",
                            "time.step=0.01", output=str(cells))
        x = (np.arange(cells) + 0.5) * 2 * np.pi / cells
        return np.abs(results["v"].ravel() - 1e-3 * np.sin(x + 2)).max()

    assert np.log2(error(32) / error(64)) > 2.9


@pytest.mark.parametrize("side", ["ymin", "ymax"])
def test_upwind_advection_under_a_wind_gains_only_the_winds_momentum(septa, side):
    results = septa.run(BOX, "grid={cells: [8, 8], size: [64, 64], periodic: [x]}",
                        "flow={model: navier-stokes, viscosity: 1e-6, advection: upwind}",
                        "flow.initial=[1e-4*noise(1), 1e-4*noise(2)]", "time={end: 1000}",
                        f"flow.boundaries.{side}={{stress: [4e-5, 0]}}")

    # All of it is still in the outermost cells, which are 8 deep.
    assert np.abs(results["u"]).max() == pytest.approx(4e-5 * 1000 / 8, rel=0.05)


def test_smagorinskys_viscosity_in_a_shear_and_none_from_amd(septa):
    def run(model):
        return septa.run(COLUMN, "grid.size=[1/16, 1]", f"flow.subgrid={model}",
                         "flow.viscosity=0", "flow.initial=[5*y, 0]", "time={end: 1e-9}",
                         "flow.boundaries.default={stress: [0, 0]}",
                         "output.fields=[eddy_viscosity]", output=model)

    assert_allclose(run("smagorinsky")["eddy_viscosity"], (0.17 / 16) ** 2 * 5, rtol=1e-6)
    assert not run("amd")["eddy_viscosity"].any()


def test_amd_in_an_axisymmetric_strain(septa):
    """∇u = diag(1, 1, -2) has -Σ G³ / |G|² = 1."""
    strain = "[x, y, -2*z]"
    results = septa.run(EDDIES, "grid={cells: [4, 4, 4], size: [1, 1, 1]}", "flow.subgrid=amd",
                        f"flow.initial={strain}", f"flow.boundaries.default.velocity={strain}",
                        "time={end: 1e-9}", "output.fields=[eddy_viscosity]")

    assert_allclose(results["eddy_viscosity"][1:3, 1:3, 1:3], 0.3 / 16, rtol=1e-6)


@pytest.mark.parametrize("changes", [
    ["flow.subgrid=amd"], ["flow.subgrid=smagorinsky"], ["flow.viscosity=0.01*(1 + z)"],
    ["flow.subgrid=amd", "flow.boundaries.default={type: wall, roughness: 0.01}"],
])
def test_the_energy_falls_by_the_dissipation(septa, changes):
    history = septa.run(EDDIES, *changes).history

    lost = history["kinetic_energy"][0] - history["kinetic_energy"][-1]
    assert np.trapz(history["dissipation"], history["time"]) == approx(lost, rel=5e-3)


def test_eddies_mix_a_scalar_at_their_prandtl_number(septa):
    """A uniform shear has a uniform eddy viscosity, in which a wave along z decays."""
    case = """
    grid: {cells: [1, 4, 32], size: [1, 4, 32], periodic: [x, z]}
    flow:
      model: navier-stokes
      viscosity: 0
      subgrid: {model: smagorinsky, constant: 0.5, prandtl: 0.5}
      initial: [y, 0, 0]
      boundaries: {ymin: {stress: [-0.25, 0, 0]}, ymax: {stress: [0.25, 0, 0]}}
    scalars: {c: {initial: sin(pi*z/16)}}
    time: {end: 20}
    output: {fields: [], report: false}
    """
    wave = np.sin(np.pi * (np.arange(32) + 0.5) / 16) * np.exp(-0.5 * (np.pi / 16) ** 2 * 20)
    for n, medium in enumerate([[], ["scalars.c.diffusivity=1e-12*y"]]):
        assert_allclose(septa.run(case, *medium, output=str(n))["c"][:, 1, 0], wave, atol=2e-3)


@pytest.mark.parametrize("model", ["smagorinsky", "amd"])
def test_a_strong_eddy_viscosity_is_stable_and_keeps_a_scalar_bounded(septa, model):
    results = septa.run(EDDIES, f"flow.subgrid={{model: {model}, constant: 3, prandtl: 0.3}}",
                        "time={end: 0.3}", "scalars.c={initial: x < 1}",
                        "grid.solids.ball=(x - 1)^2 + (y - 1)^2 + (z - 1)^2 < 0.3")

    assert (np.diff(results.history["kinetic_energy"]) < 0).all()
    assert np.nanmin(results["c"]) > -1e-9 and np.nanmax(results["c"]) < 1 + 1e-9
    assert results.summary["balance"]["c"] < 1e-6


@pytest.mark.parametrize("roughness, speed", [
    (1e-3, np.log1p(0.5 / 1e-3) / KARMAN), (0, np.log(0.5 / 1e-5) / KARMAN + 5.2)])
def test_a_wall_takes_the_stress_of_the_logarithmic_law(septa, roughness, speed):
    """One layer, driven so that the friction velocity is 1."""
    results = septa.run(COLUMN, "grid.cells=[1, 1]", "flow.viscosity=1e-5", "flow.force=[1, 0]",
                        f"flow.boundaries={{ymin: {{type: wall, roughness: {roughness}}}, "
                        "ymax: slip}", "time.end=300",
                        "scalars.T={diffusivity: 1e-5/0.85, source: 1, "
                        "boundaries: {ymin: {value: 0}}}")

    assert mean_of(results, "u") == approx(speed, rel=1e-3)
    assert results.summary["boundary_flux"]["T"]["ymin"] == approx(-100, rel=1e-3)
    assert mean_of(results, "T") == approx(0.85 * speed, rel=1e-3 if roughness else 0.2)
    assert results.summary["balance"]["T"] < 1e-10


@pytest.mark.parametrize("floor", [0.25, 0.26, 0.28, 0.31])
def test_a_rough_solid_takes_the_logarithmic_stress_wherever_it_cuts(septa, floor):
    """The mean speed of each open face is close to that at its centroid."""
    faces = np.arange(17) / 16
    heights = np.maximum((np.maximum(faces[:-1], floor) + faces[1:]) / 2 - floor, 0)
    septa.write_numbers("u.txt", np.log1p(heights / 1e-4) / KARMAN)
    summary = septa.run(COLUMN, f"grid.solids.floor=y < {floor}", "flow.viscosity=1e-9",
                        "flow.boundaries={floor: {type: wall, roughness: 1e-4}, ymax: slip}",
                        "flow.initial=[{file: u.txt}, 0]", "time={end: 1e-9}").summary

    assert summary["forces"]["floor"][0] / 100 == approx(1, rel=0.05)


@pytest.mark.parametrize("changes", [[], ["flow.advection=upwind", "flow.subgrid=smagorinsky"]])
def test_a_rough_pipe_takes_all_that_drives_its_flow(septa, changes):
    case = """
    grid: {cells: [1, 14, 14], size: [50, 2.3, 2.3], origin: [0, -1.15, -1.15], periodic: [x],
           solids: {pipe: y^2 + z^2 > 1}}
    flow: {model: navier-stokes, viscosity: 0.01, force: [1, 0, 0],
           boundaries: {pipe: {type: wall, roughness: 0.02}}}
    time: {end: 150}
    output: {fields: [], report: false}
    """
    force = septa.run(case, *changes).summary["forces"]["pipe"]

    assert force == approx([50 * np.pi, 0, 0], abs=0.01 * 50 * np.pi)


def test_a_rough_floor_that_moves_takes_the_stress_of_the_relative_speed(septa):
    def force(*changes):
        return septa.run(
            COLUMN, "grid={cells: [8, 16], size: [8, 1], periodic: [x]}", "flow.viscosity=1e-5",
            "flow.subgrid=amd", "flow.boundaries={floor: {type: wall, roughness: 1e-3}, "
            "default: slip}", "time={end: 0.5, step: 0.025}", *changes,
            output=str(len(changes))).summary["forces"]["floor"][0]

    moving = force("grid.solids.floor={shape: y < 0.28, offset: [-t, 0]}")
    assert moving == approx(force("grid.solids.floor=y < 0.28", "flow.initial=[1, 0]"), rel=0.02)


def test_a_steady_wind_turns_as_ekman_found(septa):
    results = septa.run(COLUMN, "grid={cells: [1, 1, 64], size: [9, 9, 8], periodic: [x, y]}",
                        "flow={model: navier-stokes, viscosity: 0.5, coriolis: 1, "
                        "boundaries: {zmax: {stress: [0.5, 0, 0]}}}")

    transport = [8 * mean_of(results, name) for name in "uv"]
    assert transport == approx([0, -0.5], abs=1e-3)


def test_the_resolution_is_the_cell_in_kolmogorov_lengths(septa):
    """A shear of 100 dissipates 100² ν everywhere."""
    def run(cells):
        return septa.run(COLUMN, f"grid.cells=[1, {cells}]", "flow.viscosity=0.01", "time.end=0.01",
                         "flow.initial=[100*y, 0]", "flow.boundaries.ymax.velocity=[100, 0]",
                         "output.report=true", output=str(cells))

    coarse, fine = run(10), run(50)
    assert coarse.summary["resolution"] == approx({"cell_size": 10, "final_cell_size": 10})
    assert "too coarse" in (coarse.folder / "report.html").read_text()
    assert "too coarse" not in (fine.folder / "report.html").read_text()


@pytest.mark.parametrize("wall", ["{value: 301}", "{transfer: 0.1, ambient: 301}",
                                  "{flux: 0.1*(301 - T)}"])
@pytest.mark.parametrize("precision", ["double", "single"])
def test_all_of_it_resumes_with_the_same_bits(septa, precision, wall):
    changes = ["flow.subgrid=smagorinsky", "flow.advection=upwind", "flow.coriolis=1",
               "flow.viscosity=1e-3*(1 + strain_rate + (T - 300)^2)", "flow.buoyancy.T=[0, 0, 1]",
               "flow.force=[-u*abs(u), -z*v, 0]", "grid.solids.hill=(x-1)^2 + (y-1)^2 + z^2 < 0.3",
               "flow.boundaries={zmin: {type: wall, roughness: 0}, zmax: {stress: [0.1, 0, 0]}, "
               "hill: {type: wall, roughness: 0.01}}",
               "scalars.T={diffusivity: 1e-3, initial: 300}",
               f"scalars.T.boundaries.default={wall}",
               "time={end: 0.1}", "output.checkpoint_every=9", f"precision={precision}"]
    whole = septa.run(EDDIES, *changes, output="whole")
    septa.run(EDDIES, *changes, "time.max_steps=3")

    assert_same_results(septa.run(EDDIES, *changes, flags=["--resume"]), whole)


@pytest.mark.parametrize("change, complaint", [
    ("flow.coriolis=[0, 1]", "Write one number"),
    ("flow.force=[p, 0]", "may name the velocity"),
    ("flow.viscosity=u", "neither p nor the velocity"),
    ("flow.viscosity=y - 1", "must be above 0"),
    ("flow.subgrid=dynamic", "none, smagorinsky, amd"),
    ("flow.boundaries.ymin={type: slip, roughness: 0}", "only {type: wall}"),
    ("flow.boundaries.ymin={type: wall, roughness: -1}", "negative"),
    ("flow={model: stokes, viscosity: 1, boundaries: {ymin: {type: wall, roughness: 0}}}",
     "is for Navier-Stokes flow"),
    ("scalars.T.source=u", "known only to the force"),
])
def test_what_has_no_meaning_is_refused(septa, change, complaint):
    assert complaint in septa.run(COLUMN, change, status=2).stderr


EDDY_COLUMN = """
    parameters: {z0: 0.01, bed: 0}
    grid: {cells: [1, 10], size: [100, 10], periodic: [x]}
    flow:
      model: navier-stokes
      viscosity: 1e-6 + 0.41*0.05*(y - bed)*(10 - y)/(10 - bed)
      force: [0.05^2/(10 - bed), 0]
      boundaries: {ymin: {type: wall, roughness: z0}, ymax: slip}
    time: {end: 60000}
    output: {report: false}"""


@pytest.mark.parametrize("z0", [0.01, 1e-4])
def test_a_rough_bed_holds_its_law_under_a_prescribed_eddy_viscosity(septa, z0):
    results = septa.run(EDDY_COLUMN, f"parameters.z0={z0}")

    assert results["u"][0, 0] == pytest.approx(0.05 / 0.41 * np.log(1 + 0.5 / z0), rel=1e-3)


@pytest.mark.parametrize("bed, cell, tolerance", [(2, 2, 1e-3), (1.7, 4, 0.1), (1.3, 4, 0.1)])
def test_so_does_a_rough_solid(septa, bed, cell, tolerance):
    """Exactly in the first cell if the wall follows the grid, and else in the layer above."""
    results = septa.run(EDDY_COLUMN, f"parameters.bed={bed}", "grid.solids.ground=y < bed",
                        "flow.boundaries={ground: {type: wall, roughness: z0}, ymax: slip}")

    expected = 0.05 / 0.41 * np.log(1 + (cell + 0.5 - bed) / 0.01)
    assert results["u"][cell, 0] == pytest.approx(expected, rel=tolerance)
    assert results.summary["forces"]["ground"][0] == pytest.approx(100 * 0.05 ** 2, rel=1e-2)


def test_a_prescribed_eddy_diffusivity_leaves_the_transfer_to_the_law(septa):
    """Reynolds' analogy: the scalar's logarithm is the velocity's, times 0.85."""
    results = septa.run(EDDY_COLUMN, """scalars.T={
        diffusivity: 1e-6 + 0.41*0.05*y*(1 - y/10)/0.85, source: 1e-3/10,
        boundaries: {ymin: {value: 0}}}""")

    assert results["T"][0, 0] == pytest.approx(0.85 * 1e-3 / (0.41 * 0.05) * np.log(51), rel=1e-3)
    assert results.summary["balance"]["T"] < 1e-9


def test_a_slow_scalar_over_a_settled_flow_is_no_oscillation(septa):
    summary = septa.run("""
        grid: {cells: [4, 16], size: [40, 10], periodic: [x]}
        flow:
          model: navier-stokes
          viscosity: 1e-5 + 0.41*0.5*y
          boundaries: {ymin: {type: wall, roughness: 0.01}, ymax: {stress: [0.25, 0]}}
        scalars:
          T:
            diffusivity: 1e-5 + 0.41*0.5*y/0.85
            initial: 310
            boundaries: {ymin: {transfer: 0.2, ambient: 300}, ymax: {flux: 0.1}}
        output: {probes: {wall: [20, 0]}, report: false}""").summary

    assert summary["probes"]["wall"]["T"] == approx(300 + 0.1 / 0.2, abs=1e-4)


@pytest.mark.parametrize("changes", [[], ["flow.boundaries={}", "flow.subgrid=smagorinsky"]])
def test_a_steady_start_that_would_miss_the_eddies_is_refused(septa, changes):
    scalar = "scalars.T={diffusivity: 1e-5, initial: steady, boundaries: {ymin: {value: 1}}}"

    assert "would leave out the mixing" in septa.run(EDDY_COLUMN, scalar, *changes, status=2).stderr


def test_a_rough_solid_refuses_eddies_that_name_a_scalar(septa):
    run = septa.run(EDDY_COLUMN, "parameters.bed=1.3", "grid.solids.ground=y < bed",
                    "flow.boundaries={ground: {type: wall, roughness: z0}}",
                    "scalars.T={diffusivity: 0.02*(y - bed)*(1 + T)}", status=2)

    assert "names both a scalar and a coordinate" in run.stderr


def test_the_law_of_the_wall_refuses_a_viscosity_from_a_file(septa, tmp_path):
    np.save(tmp_path / "viscosity.npy", np.full((10, 1), 0.01))

    run = septa.run(EDDY_COLUMN, f"flow.viscosity={{file: {tmp_path / 'viscosity.npy'}}}", status=2)

    assert "Write the viscosity as a formula" in run.stderr
