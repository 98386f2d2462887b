"""Each case of examples/gallery, small and for a little while, against a fact of physics."""

import numpy as np
import pytest
from pytest import approx

from harness import CHECKOUT

GALLERY = CHECKOUT / "examples/gallery"
CHECKS = {}


def case(name, n, end, *overrides):
    def register(check):
        CHECKS[name] = check, (f"parameters.n={n}", f"time.end={end}", *overrides)
        return check
    return register


def force(results, solid, axis):
    return results.history[f"forces.{solid}.{axis}"]


def integral(results, name):
    return results.history[f"integrals.{name}"]


def over_time(results, values):
    time = results.history["time"]
    return np.sum((values[1:] + values[:-1]) / 2 * np.diff(time))


@case("bodies/circle", 8, 70, "parameters.Re=100")
def the_drag_swings_twice_for_each_swing_of_the_lift(results):
    drag, lift = results.summary["force_statistics"]["circle"].values()
    assert 0.165 < lift["frequency"] < 0.25  # Williamson's 0.165, raised by the walls
    assert drag["frequency"] == approx(2 * lift["frequency"], rel=0.01)


@case("bodies/crossing-circle", 16, 0.5, "parameters.Re=100")
def the_fluid_resists_the_drift_less_than_the_stream(results):
    x, y = results.summary["forces"]["circle"]
    assert 0 < -y < x / 2  # the row narrows the way of the stream alone


@case("bodies/hovering-plate", 10, 1)
@case("bodies/hovering-plate-3d", 8, 0.7, "parameters.span=0.25")
def the_wing_lifts_and_is_held_back(results):
    assert all(force(results, "wing", axis)[-5:].mean() > 0 for axis in "xy")


@case("bodies/three-circles", 9, 0.5)
def the_pair_feel_mirrored_forces(results):
    forces = results.summary["forces"]
    assert forces["left"] == approx(np.multiply(forces["right"], [1, -1]), rel=1e-4)
    assert forces["left"][0] > 0


@case("bodies/scattered-circles", 3, 9)
def the_circle_in_a_wake_feels_less_drag(results):
    forces = results.summary["forces"]
    assert forces["d"][0] / 0.9 < forces["b"][0] / 0.8 and sum(x for x, _ in forces.values()) > 0


@case("bodies/foil-and-circle", 12, 0.5)
def the_camber_lifts_and_a_circle_that_goes_with_the_stream_feels_next_to_nothing(results):
    forces = results.summary["forces"]
    assert forces["foil"][1] > 0.1 and np.hypot(*forces["circle"]) < 0.1


@case("bodies/lid-cavity", 32, 15)
def the_return_flow_is_that_of_ghia_ghia_and_shin(results):
    assert results.table("lines/middle.csv")["u"].min() == approx(-0.2109, rel=0.03)


@case("bodies/half-channel", 12, 40, "parameters.Re=10")
def the_profile_becomes_half_a_parabola(results):
    y = results["y"]
    assert results["u"][:, 0] == approx(y * (2 - y), abs=0.003)


@case("bodies/sloshing-circle", 6, 20)
def the_force_has_the_frequency_of_the_forcing(results):
    assert results.summary["force_statistics"]["circle"]["x"]["frequency"] == approx(0.2, rel=0.02)


@case("bodies/starting-circle", 16, 0.1, "parameters.Re=1e5")
def the_force_is_that_on_the_displaced_and_the_added_mass(results):
    # Between walls, the images raise the dipole by 1/(1 − (πa/H)²/3).
    expected = 2 * np.pi / 4 / (1 - (np.pi * 0.5 / 4)**2 / 3)
    assert results.summary["forces"]["circle"][0] == approx(expected, rel=0.02)


@case("bodies/square", 8, 3)
def a_symmetric_body_feels_drag_alone(results):
    (x, *sideways), = results.summary["forces"].values()
    assert x > 0.1 and np.abs(sideways).max() < 1e-4 * x


case("bodies/cylinder-3d", 5, 1)(a_symmetric_body_feels_drag_alone)
case("bodies/ring", 5, 0.5)(a_symmetric_body_feels_drag_alone)


@case("bodies/triangle", 10, 2)
def the_triangle_has_its_area_and_feels_drag(results):
    assert results.summary["solids"]["triangle"]["volume"] == approx(3**0.5 / 4, rel=0.01)
    assert results.summary["forces"]["triangle"][0] > 0.2


@case("bodies/flame", 12, 2)
def the_flow_turns_back_behind_it(results):
    assert results.summary["forces"]["flame"][0] > 0.2
    assert results.summary["fields"]["u"]["min"] < -0.1


@case("bodies/tandem-foils", 8, 0.8)
def the_fluid_resists_the_heave(results):
    assert force(results, "front", "y")[-8:].mean() < 0


@case("bodies/sphere-les", 8, 1, "output.means.start=0.5")
def the_mean_wake_is_slow_and_the_flanks_are_fast(results):
    behind = results["u_mean"][12, 12, results["x"] > 0.5]
    assert behind[0] < 0.5 < behind[-1] and 1.1 < results.summary["fields"]["u_mean"]["max"] < 1.7


@case("bodies/taylor-green", 16, 0.3)
def the_energy_falls_by_twice_the_viscosity_times_the_enstrophy(results):
    energy = results.history["kinetic_energy"]
    spent = 2 / 1600 * over_time(results, integral(results, "enstrophy"))
    assert energy[0] - energy[-1] == approx(spent, rel=0.05)


@case("ocean/diffusion", 64, 0.002)
def the_variance_grows_by_twice_the_diffusivity(results):
    variance = integral(results, "spread") / integral(results, "heat")
    assert variance - 0.01 == approx(2 * results.history["time"], abs=1e-5)


@case("ocean/turbulence-2d", 32, 50)
def the_enstrophy_falls_faster_than_the_energy(results):
    ratio = integral(results, "enstrophy") / results.history["kinetic_energy"]
    spectrum = results.table("spectra/last.csv")
    assert ratio[-1] < 0.7 * ratio[0] and spectrum["kinetic_energy"].argmax() < 8


@case("ocean/internal-wave", 192, 4)
def the_packet_moves_at_the_group_velocity(results):
    k, m = np.meshgrid(np.arange(1, 20), np.arange(5, 28))
    f, weight = 0.2, np.exp(-0.175 * ((k - 8)**2 + (m - 16)**2))
    omega = np.sqrt((k**2 + f**2 * m**2) / (k**2 + m**2))
    height = integral(results, "height") / integral(results, "rise")
    speed = -m * (omega**2 - f**2) / omega / (k**2 + m**2)
    assert height[-1] / 4 == approx(np.average(speed, weights=weight), rel=0.1)


@case("ocean/convecting-plankton", 16, 1800)
def the_plankton_grow_by_the_mean_light(results):
    plankton = integral(results, "plankton")
    assert np.log(plankton[-1] / plankton[0]) == approx((5 / 64 - 0.1) / 48, rel=0.02)


@case("ocean/horizontal-convection", 16, 5, "parameters.Ra=1e5")
def buoyancy_supplies_the_energy_and_its_dissipation(results):
    history = results.history
    spent = history["kinetic_energy"][-1] + over_time(results, history["dissipation"])
    assert over_time(results, integral(results, "power")) / 2 == approx(spent, rel=0.05)


@case("ocean/kelvin-helmholtz", 48, 30, "parameters.Ri=0")
def without_stratification_the_billow_grows_at_michalkes_rate(results):
    time = results.history["time"]
    slope = np.polyfit(time[time > 20], np.log(integral(results, "stir")[time > 20]), 1)[0]
    assert slope / 2 == approx(0.16, rel=0.1)


@case("ocean/lock-exchange", 16, 600)
def the_light_water_rises_and_none_is_lost(results):
    buoyancy, lift = integral(results, "buoyancy"), integral(results, "lift")
    assert buoyancy == approx(buoyancy[0], rel=1e-9) and lift[-1] > lift[0]


@case("ocean/internal-tide", 16, 44715.6, "output.means.start=0")
def far_from_the_seamount_the_tide_has_its_ellipse(results):
    omega, history = 2 * np.pi / 44715.6, results.history
    assert history["far.u"] / (2e3 * omega) == approx(np.cos(omega * history["time"]), abs=0.05)
    assert history["far.v"] / 2e3 / 1.03e-4 == approx(np.sin(omega * history["time"]), abs=0.05)


@case("ocean/baroclinic-front", 16, 2.1 * 86400, "output.means={start: 0}")
def the_mean_shear_is_the_thermal_wind(results):
    # Across the front, f ∫ ∂u/∂z dy = −Δb.
    transport = results["u_mean"].mean(axis=2).sum(axis=1) * 1000e3 / 16
    assert np.polyfit(results["z"], transport, 1)[0] == approx(0.01 / 1.03e-4, rel=0.1)


@case("ocean/wind-mixing", 8, 600)
def the_surface_takes_heat_and_leaves_salt(results):
    assert np.diff(integral(results, "heat")[[0, -1]]) == approx(-200 / 1026 / 3991 * 600 * 128**2)
    assert np.diff(integral(results, "salt")[[0, -1]]) == approx(35e-3 / 6 * 128**2, rel=1e-3)


@case("ocean/langmuir", 8, 1800, "output.profiles.mean.start=0")
def the_transport_turns_as_ekman_says(results):
    turn, history = 1e-4 * 1800, results.history
    start = history["integrals.along"][0] / 128**2
    along = 0.372 * np.sin(turn) + start * np.cos(turn)
    across = 0.372 * (np.cos(turn) - 1) - start * np.sin(turn)
    assert history["integrals.along"][-1] / 128**2 == approx(along, rel=0.02)
    assert history["integrals.across"][-1] / 128**2 == approx(across, rel=0.02)


@pytest.mark.parametrize("name", sorted(path.relative_to(GALLERY).with_suffix("").as_posix()
                                        for path in GALLERY.glob("*/*.yaml")))
def test_a_case_of_the_gallery(septa, name):
    check, overrides = CHECKS[name]
    check(septa.run(GALLERY / f"{name}.yaml", "output.report=false", "output.fields=[]",
                    *overrides))
