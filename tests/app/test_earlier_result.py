"""The final.h5 of one run as the initial state of the next."""

import h5py
import numpy as np
import pytest
from scipy.interpolate import RegularGridInterpolator

from resuming import assert_sound

# Nothing conducts, so T ends as it starts.
PLATE = """
    grid: {cells: [12, 9], size: [2, 1], stretch: {y: {tanh: 1.2}}}
    scalars:
      T: {initial: 300 + sin(pi*x) * exp(y)}
      C: {initial: 7}
    time: {end: 1, step: 1}
    output: {fields: []}
"""
AGAIN = "scalars.T.initial={file: first/final.h5}"
ROD = "grid.solids.rod=(x - 1)^2 + (y - 0.5)^2 < 0.4^2"


def test_the_same_grid_gets_the_same_bits_from_the_field_of_its_name(septa):
    first = septa.run(PLATE, output="first")

    np.testing.assert_array_equal(septa.run(PLATE, AGAIN)["T"], first["T"])


def test_a_finer_grid_gets_what_scipy_interpolates(septa):
    first = septa.run(PLATE, output="first")

    second = septa.run(PLATE, AGAIN, "grid={cells: [31, 20], size: [2, 1]}")

    within = [np.clip(second[axis], first[axis][0], first[axis][-1]) for axis in "yx"]
    interpolate = RegularGridInterpolator((first["y"], first["x"]), first["T"])
    expected = interpolate(tuple(np.meshgrid(*within, indexing="ij")))
    np.testing.assert_allclose(second["T"], expected, rtol=1e-14)


def test_a_pulse_between_the_new_centres_is_not_lost(septa):
    septa.run(PLATE, "grid={cells: [100], size: [1]}", "scalars.T.initial=abs(x - 0.5) < 0.03",
              output="first")

    second = septa.run(PLATE, AGAIN, "grid={cells: [10], size: [1]}")

    np.testing.assert_allclose(second["T"], [0] * 4 + [0.3] * 2 + [0] * 4, rtol=1e-14)


@pytest.mark.parametrize("cells, ranks", [("[5, 4]", None), ("[7, 25]", 2)])
def test_a_grid_that_is_coarser_anywhere_keeps_the_mean(septa, cells, ranks):
    first = septa.run(PLATE, output="first").summary["fields"]["T"]

    second = septa.run(PLATE, AGAIN, f"grid={{cells: {cells}, size: [2, 1]}}",
                       "scalars.T.initial.flip=[x]", ranks=ranks).summary["fields"]["T"]

    assert second["mean"] == pytest.approx(first["mean"], rel=1e-14)
    assert first["min"] <= second["min"] < second["max"] <= first["max"]


def test_a_periodic_axis_wraps_and_a_new_axis_repeats(septa):
    first = septa.run(PLATE, "grid={cells: [12], size: [2]}", "scalars.T.initial=sin(pi*x)",
                      output="first")

    second = septa.run(PLATE, AGAIN, "grid={cells: [31, 2], size: [2, 1], periodic: [x]}")

    expected = np.interp(second["x"], first["x"], first["T"], period=2)
    np.testing.assert_allclose(second["T"], [expected, expected], atol=1e-14)


@pytest.mark.parametrize("cells", ["[12, 9]", "[40, 23]"])
@pytest.mark.parametrize("keeps_rod", [True, False])
def test_masked_cells_do_not_leak(septa, cells, keeps_rod):
    first = septa.run(PLATE, ROD, output="first")["T"]
    assert np.isnan(first).sum() > 10

    second = septa.run(PLATE, AGAIN, f"grid.cells={cells}", *[ROD] * keeps_rod)

    in_rod = np.hypot(second["x"] - 1, second["y"][:, None] - 0.5) < 0.4
    values = second["T"][~in_rod] if keeps_rod else second["T"]
    assert np.all((values >= np.nanmin(first)) & (values <= np.nanmax(first)))


def test_a_grid_that_reaches_outside_must_say_so(septa):
    first = septa.run(PLATE, output="first")
    longer = (AGAIN, "grid.size=[4, 1]", "grid.cells=[24, 9]")

    message = septa.run(PLATE, *longer, status=2).stderr
    second = septa.run(PLATE, *longer, "scalars.T.initial.outside=nearest")

    assert "x from 0 to 2" in message and "from 0 to 4" in message and "outside: nearest" in message
    np.testing.assert_allclose(second["T"], np.pad(first["T"], [(0, 0), (0, 12)], "edge"),
                               rtol=1e-14)


def test_a_flow_continues_on_a_finer_grid(septa):
    vortex = """
        grid: {cells: [32, 32], size: [2*pi, 2*pi], periodic: [x, y]}
        flow: {model: navier-stokes, viscosity: 0.1, initial: [sin(x)*cos(y), -cos(x)*sin(y)]}
        time: {end: 1}
        output: {fields: []}
    """
    septa.run(vortex, output="first")

    second = septa.run(vortex, "grid.cells=[64, 64]",
                       "flow.initial=[{file: first/final.h5}, {file: first/final.h5}]")

    exact = np.sin(second["x"]) * np.cos(second["y"][:, None]) * np.exp(-2 * 0.1 * 2)
    # Each mean of two values, h apart, is out by h²/8: twice on each grid, and once along y.
    np.testing.assert_allclose(second["u"], exact, atol=3.5 * (np.pi / 16)**2 / 8 * np.exp(-0.4))


VORTICES = """
    grid: {cells: [16, 12, 10], size: [2*pi, 2*pi, 2*pi], periodic: [x, y, z]}
    flow:
      model: navier-stokes
      viscosity: 0.01
      initial: [sin(x)*cos(y)*cos(z), -cos(x)*sin(y)*cos(z), 0]
    time: {end: 2}
    output: {fields: []}
"""
CHANNEL = """
    grid:
      cells: [24, 14]
      size: [2, 1]
      stretch: {x: {tanh: 1}}
      solids: {rod: (x - 1)^2 + (y - 0.5)^2 < 0.2^2}
    flow: {model: navier-stokes, viscosity: 0.02, boundaries: {xmin: {velocity: [1, 0]},
                                                               xmax: outflow}}
    time: {end: 0.3}
    output: {fields: []}
"""


def restart(dimensions, key="initial"):
    return f"flow.{key}=[{', '.join(['{file: first/final.h5}'] * dimensions)}]"


def opening(results, name):
    with h5py.File(results.folder / "final.h5") as file:
        return file["faces"].get(f"open_{name}", np.ones_like(file["faces"][name]))[()]


def divergence(results):
    return sum(np.diff(results[f"faces/{name}"] * opening(results, name), axis=-1 - n)
               / np.diff(results[f"{axis}_faces"]).reshape(-1, *[1] * n)
               for n, (name, axis) in enumerate(zip("uvw"[:results["u"].ndim], "xyz")))


@pytest.mark.parametrize("case, changes, ranks", [
    (VORTICES, [], None), (VORTICES, [], 2), (CHANNEL, [], 2),
    (CHANNEL, ["flow.boundaries.ymax=outflow"], None),
], ids=["periodic", "periodic on ranks", "channel on ranks", "two outlets"])
def test_a_flow_starts_with_the_energy_that_it_ended_with(septa, case, changes, ranks):
    first = septa.run(case, *changes, output="first", ranks=ranks)

    second = septa.run(case, *changes, restart(first["u"].ndim), "time.end=0.01", ranks=ranks)

    assert second.history["kinetic_energy"][0] == pytest.approx(first.summary["kinetic_energy"],
                                                                rel=1e-8)
    u, v = opening(first, "u"), opening(first, "v")
    fluid = u[..., 1:] * u[..., :-1] * v[..., 1:, :] * v[..., :-1, :] == 1
    means = (first["faces/u"][..., 1:] + first["faces/u"][..., :-1]) / 2
    np.testing.assert_array_equal(means[fluid], first["u"][fluid])
    assert abs(divergence(first)).max() < 1e-6


def test_centres_give_the_faces_if_those_are_missing_or_out_of_date(septa):
    energy = septa.run(VORTICES, output="first").summary["kinetic_energy"]

    def energy_after(edit, output):
        with h5py.File(septa.folder / "first/final.h5", "r+") as file:
            edit(file)
        results = septa.run(VORTICES, restart(3), "time.end=0.01", output=output)
        return results.history["kinetic_energy"][0]

    def double(file):
        for name in "uvw":
            file[name][...] *= 2

    assert energy_after(double, "doubled") == pytest.approx(4 * energy, rel=2e-3)
    assert energy_after(lambda file: file.pop("faces"), "bare") == pytest.approx(4 * energy,
                                                                                 rel=2e-3)


@pytest.mark.parametrize("cells", ["[12, 9]", "[7, 5]", "[29, 20]"])
def test_darcy_flow_keeps_its_flux_and_gains_no_divergence_when_prescribed(septa, cells):
    aquifer = """
        grid: {cells: [12, 9], size: [2, 1]}
        flow:
          model: darcy
          permeability: exp(3 * sin(5*x) * cos(7*y))
          boundaries: {xmin: {pressure: 1}, xmax: {pressure: 0}}
        solver: {tolerance: 1e-13}
        output: {fields: []}
    """
    inflow = septa.run(aquifer, output="first").summary["boundary_flux"]["flow"]["xmin"]

    second = septa.run(PLATE, f"grid.cells={cells}", "flow.model=prescribed", "time={end: 0.01}",
                       restart(2, "velocity"), "scalars={T: {boundaries: {xmin: {inflow: 1}}}}")

    np.testing.assert_allclose(np.diff(second["y_faces"]) @ second["faces/u"], inflow, rtol=1e-10)
    assert abs(divergence(second)).max() < 1e-10
    assert not second["faces/v"][[0, -1]].any()


@pytest.mark.parametrize("ranks", [None, 2])
def test_derived_fields_are_there_if_they_are_named(septa, ranks):
    turning = "flow={model: prescribed, velocity: [z - 3*y, 3*x - 2*z, 2*y - x]}"

    results = septa.run(VORTICES, turning, "grid.periodic=[]", "time.end=0.01",
                        "scalars.T.boundaries.default={value: 0}", "output.fields=[vorticity]",
                        ranks=ranks)

    assert results["vorticity"].shape == (10, 12, 16, 3)
    np.testing.assert_allclose(results["vorticity"] - [4, 2, 6], 0, atol=1e-12)
    assert_sound(results.folder / "final.h5")
    with h5py.File(results.folder / "final.h5") as file:
        assert "Q" not in file
