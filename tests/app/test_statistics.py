"""Means, spectra and integrals, of fields for which each is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from resuming import FIXTURES, MODELS, assert_close_fields, assert_same_results
from vtk_frames import read_frame

RESUME = ["--resume"]

# T = 300 + 0.01 x sin t, to the accuracy of the steps.
WAVERING = """
    grid: {cells: [5, 3], size: [1, 1], stretch: {x: {ratio: 1.3}}}
    scalars: {T: {conductivity: 0, initial: 300, source: 0.01*x*cos(t)}}
    time: {end: 1 + 2*pi, step: 0.02}
    output: {means: {start: 1}, every: 0.7}
"""
# Exact at every step, so that the only error is that of the quadrature.
SHEAR = """
    grid: {cells: [4, 6], size: [1, 1], periodic: [x]}
    flow: {model: prescribed, velocity: [y*exp(t), 0]}
    time: {end: 1, step: 0.05}
    output: {means: {}, spectra: {s: {along: x}}}
"""


def test_a_mean_and_a_variance_lose_nothing_to_a_datum(septa):
    results = septa.run(WAVERING, "scalars.T.initial=3e6")

    amplitude = np.broadcast_to(0.01 * results["x"], (3, 5))
    assert_allclose(results["T_mean"] - 3e6, 0, atol=1e-6)
    assert_allclose(results["T_variance"], amplitude**2 / 2, rtol=2e-4)
    assert results.summary["fields"]["T_variance"]["max"] == results["T_variance"].max()


def test_a_covariance_is_that_of_two_waves_with_a_phase_between_them(septa):
    results = septa.run(WAVERING, "output.means.covariances=[[T, c]]",
                        "scalars.c={conductivity: 0, initial: 1e5, source: cos(t + y)}")

    x, y = np.meshgrid(results["x"], results["y"])
    over_cell = np.sinc(1 / (6 * np.pi))  # a source counts by its mean there
    assert_allclose(results["Tc_covariance"], 0.01 * x * np.cos(y) / 2 * over_cell, rtol=2e-4)


def test_frames_show_the_present_field_before_the_start_and_then_the_means_so_far(septa):
    results = septa.run(WAVERING)

    early, late = (read_frame(path)[1] for _, path in results.frames()[1:4:2])
    assert np.array_equal(early["T_mean"], early["T"]) and not early["T_variance"].any()
    assert_allclose(late["T_mean"].ravel()[:5] - 300,
                    0.01 * results["x"] * (np.cos(1) - np.cos(2.1)) / 1.1, rtol=1e-4)


def test_averages_over_time_are_of_third_order(septa):
    errors = []
    for step in (0.05, 0.025):
        results = septa.run(SHEAR, f"time.step={step}", flags=["--overwrite"])
        y, mean, square = results["y"], np.e - 1, (np.e**2 - 1) / 2
        errors.append([results["u_mean"][:, 0] @ y / (y @ y) - mean,
                       results["u_variance"][:, 0] @ y**2 / (y**2 @ y**2) - (square - mean**2),
                       results.table("spectra/s.csv")["u"][0] * 2 * np.pi / np.mean(y**2) - square])

    assert np.all(np.log2(np.divide(*errors)) > 2.8)


def test_a_mean_takes_both_sides_of_a_jump(septa):
    results = septa.run("""
        grid: {cells: [4], size: [1]}
        flow:
          model: darcy
          permeability: 1
          boundaries: {xmin: {pressure: "t < 0.3 ? 1 : 3"}, xmax: {pressure: 0}}
        time: {end: 1}
        output: {means: {fields: [u]}}
    """)

    assert_allclose(results["u_mean"], 0.3 + 0.7 * 3, rtol=1e-7)
    assert_allclose(results["u_variance"], 0.3 * 0.7 * 4, rtol=1e-7)


def test_where_a_solid_passes_a_mean_is_over_the_time_in_the_fluid(septa):
    results = septa.run("""
        grid:
          cells: [24, 12]
          size: [2, 1]
          periodic: [x, y]
          solids: {disc: {shape: (x - 0.5)^2 + (y - 0.5)^2 < 0.06, offset: [t, 0]}}
        flow: {model: navier-stokes, viscosity: 0.01, initial: [1, 0]}
        time: {end: 0.25}
        output: {means: {}, integrals: {area: 1, flow: u}}
    """)

    x, y = np.meshgrid(results["x"], results["y"])
    always = np.all([(x - at)**2 + (y - 0.5)**2 < 0.06 for at in (0.5, 0.75)], axis=0)
    assert np.isnan(results["u"]).sum() > always.sum() > 0
    np.testing.assert_array_equal(np.isnan(results["u_mean"]), always)
    assert_allclose(results["u_mean"][~always], 1, atol=5e-3)
    assert_allclose(results.history["integrals.area"], 2 - 0.06 * np.pi, rtol=2e-3)


def power_by_shell(values, lengths, axes):
    """By NumPy's transform. `values` is [z, y, x], and the mean is over the other axes."""
    turned = tuple(values.ndim - 1 - axis for axis in axes)
    power = np.abs(np.fft.fftn(values, axes=turned, norm="ortho"))**2 / values.size
    spacing = 2 * np.pi / max(lengths[axis] for axis in axes)
    waves = [2 * np.pi * np.fft.fftfreq(n, lengths[axis] / n) * (axis in axes)
             for axis, n in enumerate(values.shape[::-1])]
    size = np.sqrt(sum(k**2 for k in np.meshgrid(*waves[::-1], indexing="ij")))
    shells = np.rint(size / spacing).astype(int)
    return spacing, np.bincount(shells.ravel(), power.ravel()) / spacing


STIRRED = """
    grid: {cells: [12, 9, 10], size: [2, 1.31, 1.13], periodic: [x, y, z]}
    flow: {model: navier-stokes, viscosity: 0.01, initial: [noise(1), noise(2), noise(3)]}
    scalars: {T: {diffusivity: 0.01, initial: 300 + 0.01*noise(4)}}
    time: {end: 0.02}
    output:
      spectra:
        xyz: {start: 0.02}
        x: {along: x, start: 0.02}
        y: {along: y, start: 0.02}
        z: {along: z, start: 0.02}
        xy: {at: {z: 0.3}, start: 0.02}
"""


@pytest.mark.parametrize("ranks", [None, 6])
def test_spectra_are_numpys_and_sum_to_the_kinetic_energy(septa, ranks):
    results = septa.run(STIRRED, ranks=ranks)

    for name in ("xyz", "x", "y", "z", "xy"):
        table = results.table(f"spectra/{name}.csv")
        values = results["T"][2:3] if name == "xy" else results["T"]
        spacing, expected = power_by_shell(values, [2, 1.31, 1.13], ["xyz".index(a) for a in name])
        assert_allclose(table["wavenumber"], spacing * np.arange(len(expected)))
        assert_allclose(table["T"], expected, rtol=1e-8)
    whole = results.table("spectra/xyz.csv")
    assert whole["kinetic_energy"].sum() * np.pi == pytest.approx(results.summary["kinetic_energy"])


def test_a_spectrum_weighs_stretched_lines_and_leaves_out_those_that_meet_a_mask(septa):
    results = septa.run("""
        grid:
          cells: [16, 3]
          size: [2*pi, 7]
          periodic: [x]
          stretch: {y: {widths: [1, 2, 4]}}
          active: y > 1 || x > 1
        scalars: {T: {conductivity: 0, initial: y*cos(3*x)}}
        time: {end: 1}
        output: {spectra: {s: {along: x}}}
    """)

    expected = np.zeros(9)
    expected[3] = (2 * 2**2 + 4 * 5**2) / 6 / 2
    assert_allclose(results.table("spectra/s.csv")["T"], expected, atol=1e-12)


def test_a_line_on_several_ranks_has_its_spectrum(septa):
    results = septa.run("""
        grid: {cells: [15], size: [2*pi], periodic: [x]}
        scalars: {T: {conductivity: 0, initial: sin(7*x)}}
        time: {end: 1}
        output: {spectra: {s: {}}}
    """, ranks=2)

    assert_allclose(results.table("spectra/s.csv")["T"], [0] * 7 + [0.5], atol=1e-12)


def test_integrals_take_any_field_and_regions_that_end_within_cells(septa):
    results = septa.run("""
        parameters: {edge: 0.377}
        grid: {cells: [20, 12, 4], size: [1, 2, 1], stretch: {y: {tanh: 1}}, periodic: [x]}
        flow: {model: prescribed, velocity: [3*y, 0, 0]}
        scalars: {T: {conductivity: 0, fluid_capacity: 0, initial: 300, source: 1}}
        time: {end: 0.1}
        output:
          integrals: {part: "x < edge ? T - 300 : 0", flow: u*t, speed: velocity, spin: vorticity^2}
    """)

    history, time = results.history, results.history["time"]
    assert_allclose(history["integrals.part"], 0.377 * 2 * time, rtol=1e-6, atol=1e-12)
    assert_allclose(history["integrals.flow"], 6 * time)
    assert results.summary["integrals"]["speed"] == pytest.approx(6)
    assert results.summary["integrals"]["spin"] == pytest.approx(18)


def test_an_integral_covers_the_full_turn_and_the_solids_that_its_fields_live_in(septa):
    results = septa.run("""
        grid: {cells: [20, 10], size: [1, 1], geometry: axisymmetric, solids: {core: x < 0.5}}
        scalars:
          T: {conductivity: 1, solids: {core: {conductivity: 5}}, boundaries: {xmax: {value: 2}}}
          c: {conductivity: 1, boundaries: {xmax: {value: 3}}}
        output: {integrals: {T: T, c: c, both: T*c}}
    """)

    assert results.summary["integrals"] == pytest.approx(
        {"T": 2 * np.pi, "c": 3 * 0.75 * np.pi, "both": 6 * 0.75 * np.pi})


def test_the_integral_of_a_scalar_that_flows_round_a_solid_stays_as_it_is(septa):
    results = septa.run("""
        grid:
          cells: [24, 16]
          size: [1.5, 1]
          periodic: [x]
          solids: {disc: (x - 0.7)^2 + (y - 0.47)^2 < 0.05}
        flow: {model: navier-stokes, viscosity: 0.01, initial: [1, 0]}
        scalars: {c: {diffusivity: 0.001, initial: exp(-20*(x - 0.3)^2)}}
        time: {end: 0.5}
        output: {integrals: {amount: c}, means: {}}
    """)

    amounts = results.history["integrals.amount"]
    assert_allclose(amounts, amounts[0], rtol=1e-11)
    np.testing.assert_array_equal(np.isnan(results["c_mean"]), np.isnan(results["c"]))


ALL = ("output.means={}", "output.integrals={volume: 1}")


@pytest.mark.parametrize("model", MODELS)
def test_means_change_no_step_and_a_restart_changes_no_bit(septa, model):
    # Any average keeps its first interval from being a whole frame.
    case = (FIXTURES / f"{model}.yaml", "time.max_steps=12", "output.profiles.all={along: x}")
    plain = septa.run(*case, output="plain")
    whole = septa.run(*case, *ALL, output="whole")

    for steps in (1, 5, 12):
        results = septa.run(*case, *ALL, f"time.max_steps={steps}", flags=RESUME)

    assert_same_results(results, whole)
    assert_close_fields(whole, plain, 0)


def test_all_three_resume_on_other_ranks(septa):
    case = (STIRRED, "time.end=0.2", "output.integrals={e: u*T}",
            "output.means={start: 0.01, covariances: [[u, v], [w, T]]}")
    whole = septa.run(*case, output="whole")

    septa.run(*case, "time.max_steps=3", output="same")
    assert_same_results(septa.run(*case, flags=RESUME, output="same"), whole)
    septa.run(*case, "time.max_steps=3", ranks=3)
    results = septa.run(*case, flags=RESUME, ranks=2)

    assert_close_fields(results, whole, 1e-8)
    assert results.summary["integrals"] == pytest.approx(whole.summary["integrals"])
    for name, values in whole.table("spectra/xyz.csv").items():
        assert_allclose(results.table("spectra/xyz.csv")[name], values, rtol=1e-7, atol=1e-20)


def test_single_precision_gives_the_statistics_of_double(septa):
    case = (STIRRED, "time={end: 0.1, step: 0.01}", "output.means={}", "output.integrals={e: u^2}")

    single, double = (septa.run(*case, f"precision={name}", output=name)
                      for name in ("single", "double"))

    for name in ("u_variance", "T_variance"):
        assert_allclose(single[name], double[name], atol=1e-4 * double[name].max())
    assert_allclose(single["T_mean"], double["T_mean"], rtol=0, atol=1e-7)
    assert single.summary["integrals"] == pytest.approx(double.summary["integrals"], rel=1e-5)
    assert_allclose(*(run.table("spectra/x.csv")["T"] for run in (single, double)), rtol=1e-4)


def test_means_that_are_new_to_a_resumed_run_start_at_its_checkpoint(septa):
    septa.run(SHEAR, "output={}", "time.end=0.5")

    results = septa.run(SHEAR, flags=RESUME)

    assert_allclose(results["u_mean"][:, 0], results["y"] * 2 * (np.e - np.e**0.5), rtol=1e-5)


@pytest.mark.parametrize("overrides, words", [
    (["output.spectra.s.along=y"], "is not periodic"),
    (["grid.stretch.x={tanh: 1}"], "is stretched"),
    (["grid.stretch.x={tanh: 1}", "output.spectra.s={}"], "x is stretched"),
    (["grid.periodic=[x, y]", "grid.active=x > 0.3", "output.spectra.s={}"], "With along"),
    (["output.spectra.s.at={x: 0.5}"], "at fixes that axis"),
    (["output.means.start=2"], "Choose a time within it"),
    (["output.means.fields=[velocity]"], "must be one of"),
    (["output.means.covariances=[u, v]"], "must be a pair"),
    (["scalars.T={}", "scalars.T_mean={}"], "Rename the scalar"),
    (["output.integrals.a=p"], "has no field p"),
    (["parameters.v=2", "output.integrals.a=v^2"], "also under parameters"),
    (["output.integrals.u=1", "output.probes.integrals=[0.5, 0.5]"], "group of columns"),
])
def test_what_has_no_meaning_is_refused(septa, overrides, words):
    assert words in septa.run(SHEAR, *overrides, status=2).stderr
