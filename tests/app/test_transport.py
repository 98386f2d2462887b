"""Scalars that take implicit steps: carried by Darcy or prescribed flow, or reacting."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy.linalg import expm

COLUMN = """
    grid: {cells: [40], size: [1]}
    flow: {model: darcy, permeability: 1, boundaries: {xmin: {flux: 1}, xmax: {pressure: 0}}}
    scalars: {C: {boundaries: {xmin: {inflow: 1}}}}
"""

OBLIQUE = """
    grid: {cells: [48, 48], size: [1, 1]}
    flow: {model: darcy, permeability: 1, boundaries: {default: {pressure: -0.8*x - 0.6*y}}}
    scalars:
      C:
        dispersivity: {longitudinal: 0.02, transverse: 0.002}
        boundaries: {xmin: {inflow: y > 0.1 && y < 0.3}, ymin: {inflow: 0}}
"""


def test_a_puff_in_an_oblique_flow_converges_at_second_order(septa):
    def error(cells):
        results = septa.run(OBLIQUE, f"grid.cells=[{cells}, {cells}]",
                            f"time={{end: 0.3, step: 0.48/{cells}}}",
                            "scalars.C.boundaries={default: {inflow: 0}}",
                            "scalars.C.initial=exp(-((x - 0.35)^2 + (y - 0.4)^2) / (2*0.06^2))",
                            output=str(cells))
        x, y = np.meshgrid(results["x"] - 0.35, results["y"] - 0.4)
        along, across = 0.8 * x + 0.6 * y - 0.3, 0.6 * x - 0.8 * y
        spread = 0.06**2 + 2 * 0.3 * np.array([0.02, 0.002])
        exact = 0.06**2 / np.sqrt(spread.prod()) * np.exp(-along**2 / 2 / spread[0]
                                                          - across**2 / 2 / spread[1])
        assert results["C"].min() >= 0
        return np.abs(results["C"] - exact).max() / exact.max()

    coarse, fine = error(96), error(192)
    assert fine < 0.01
    assert np.log2(coarse / fine) == approx(2, abs=0.1)


def test_cross_terms_leave_a_plume_bounded_and_long_steps_do_not_move_it(septa):
    unbounded = septa.run(OBLIQUE, "scalars.C.advection=central", output="central")
    steady = septa.run(OBLIQUE, output="steady")
    stepped = septa.run(OBLIQUE, "time={end: 5, step: 0.25}")

    assert unbounded["C"].min() < -0.01
    assert -1e-8 < steady["C"].min() and steady["C"].max() < 1 + 1e-8
    assert 0 <= stepped["C"].min() and stepped["C"].max() <= 1
    assert np.abs(stepped["C"] - steady["C"]).mean() < 1e-3
    assert max(run.summary["balance"]["C"] for run in (steady, stepped)) < 1e-8


@pytest.mark.parametrize("model", [[], ["flow={model: prescribed, velocity: [1]}"]])
def test_steady_advection_and_diffusion_make_an_exponential_layer(septa, model):
    results = septa.run(COLUMN, "grid.cells=[200]", *model, "scalars.C={conductivity: 0.1, "
                        "boundaries: {xmin: {value: 300}, xmax: {value: 301}}}")

    # The layer is 20 cells thick.
    assert_allclose(results["C"] - 300, np.expm1(10 * results["x"]) / np.expm1(10), atol=1 / 20**2)


def test_what_a_ramp_brings_is_stored_at_any_step(septa):
    results = septa.run(COLUMN, "grid={cells: [200], size: [10]}", "time={end: 2, step: 0.5}",
                        "scalars.C.boundaries.xmin={inflow: t/2}",
                        "scalars.C.source=0.1*(2 - t)*(x < 1)")

    assert results["C"].sum() * 0.05 == approx(1 + 0.2, rel=1e-3)
    assert results["C"].min() >= 0


BOX = """
    grid: {cells: [3, 2], size: [1, 1], periodic: [x, y]}
    scalars:
      A: {initial: 1, reactions: {A: -3}}
      B: {capacity: 2, reactions: {A: 3, B: -1, C: 0.5}}
      C: {reactions: {B: 1, C: -0.5}}
    time: {end: 2}
"""


@pytest.mark.parametrize("flow", ["{model: prescribed, velocity: [1, 0]}",
                                  "{model: navier-stokes, viscosity: 0.01}", None])
def test_reactions_follow_the_matrix_exponential(septa, flow):
    carried = [f"flow={flow}", "scalars.B.fluid_capacity=2"] if flow else []
    results = septa.run(BOX, *carried)

    exact = expm(2 * np.array([[-3, 0, 0], [1.5, -0.5, 0.25], [0, 1, -0.5]]))[:, 0]
    assert_allclose([results[name].mean() for name in "ABC"], exact, atol=3e-4)
    assert max(results.summary["balance"][name] for name in "ABC") < 1e-10


def test_stiff_reactions_stay_positive_and_conserve_at_a_long_step(septa):
    results = septa.run(BOX, "time={end: 30, step: 10}", "output.probes.at=[0.5, 0.5]")

    a, b, c = (results.history[f"at.{name}"] for name in "ABC")
    assert min(a.min(), b.min(), c.min()) >= 0
    assert_allclose(a + 2 * b + c, 1, rtol=1e-10)


def test_growth_is_followed_or_stops_the_run(septa):
    pair = "scalars={A: {initial: 1, reactions: {B: 1}}, B: {initial: 1, reactions: {A: 1}}}"
    assert "grow too fast" in septa.run(BOX, pair, "time={end: 10, step: 5}", status=3).stderr

    # Between two cold walls, a rod runs away only at a rate above pi².
    rod = ("grid: {cells: [50], size: [1]}\nscalars: {T: {conductivity: 1, source: 1, "
           "reactions: {T: 4}, boundaries: {default: {value: 0}}}}")
    stable = septa.run(rod, "time={end: 1000, step: 100}", output="stable")
    assert_allclose(stable["T"], (np.cos(2 * stable["x"] - 1) / np.cos(1) - 1) / 4, atol=1 / 50**2)
    runaway = septa.run(rod, "scalars.T.reactions.T=20", output="runaway", status=3)
    assert "no steady state" in runaway.stderr


def test_long_steps_keep_the_content_of_a_closed_box(septa):
    results = septa.run("""
        grid: {cells: [24, 19], size: [1, 1]}
        flow: {model: darcy, permeability: 10^noise(1), force: [0, 10*x]}
        scalars: {C: {dispersivity: {longitudinal: 0.05, transverse: 0.001}, initial: x < 0.25}}
        time: {end: 3, step: 0.5}
    """)

    assert results["C"].mean() == approx(0.25, rel=1e-8)
    assert 0 <= results["C"].min() and results["C"].max() < 0.9


def test_one_long_step_flushes_a_rough_medium(septa):
    results = septa.run(COLUMN, "grid={cells: [20, 20], size: [1, 1]}", "scalars.C.initial=5 + x",
                        "flow.permeability=10^noise(1)", "time={end: 1e5, step: 1e5}")

    assert_allclose(results["C"], 1, atol=0.01)


def test_a_diluted_pulse_is_followed_to_the_tolerance(septa):
    pulse = ["flow.wells=[{name: W, at: [0.2, 0.5], radius: 1e-3, inflow: {C: 1e6}, "
             "rate: 1e-7*(t > 0.1 && t < 0.101)}]", "grid={cells: [30, 15], size: [1, 1]}",
             "scalars.C={conductivity: 0.01, boundaries: {xmin: {inflow: 0}}}"]
    adaptive = septa.run(COLUMN, *pulse, "time.end=0.3")
    fine = septa.run(COLUMN, *pulse, "time={end: 0.3, step: 5e-4}", output="fine")

    assert adaptive.summary["fields"]["C"]["mean"] == approx(1e-4, rel=1e-4)
    assert_allclose(adaptive["C"], fine["C"], atol=2e-3 * fine["C"].max())


def test_adaptive_steps_reach_the_steady_state_of_an_oblique_plume(septa):
    case = ["grid.cells=[20, 20]", "scalars.C.dispersivity={longitudinal: 0.05, transverse: 0.005}"]
    steady = septa.run(OBLIQUE, *case, output="steady")
    stepped = septa.run(OBLIQUE, *case, "time={end: 1000, steady: 1e-5, max_steps: 1000}")

    assert stepped.summary["ended_by"] == "steady"
    assert_allclose(stepped["C"], steady["C"], atol=1e-4)


def test_a_viscosity_that_follows_heat_sets_the_flow(septa):
    results = septa.run(COLUMN, "flow.viscosity=exp(2*C)", "scalars.C={fluid_capacity: 0, "
                        "conductivity: 1, boundaries: {xmin: {value: 0}, xmax: {value: 1}}}")

    assert_allclose(results["p"], (np.exp(2) - np.exp(2 * results["x"])) / 2, atol=5e-3)


@pytest.mark.parametrize("overrides, words", [
    (["scalars.C={}"], "enters through xmin"),
    (["flow.source=1"], "inflow: {C: VALUE}"),
    (["flow.inflow.D=1"], "names no scalar"),
    (["time={end: 1, scheme: explicit}"], "Write implicit"),
    (["flow.boundaries={}", "scalars={A: {initial: 1, reactions: {A: -1, B: 2}}, "
      "B: {reactions: {A: 1, B: -2}}}"], "nothing to fix its level"),
    (["grid.active=abs(x - 0.5) > 0.1", "flow.boundaries={}",
      "scalars.C={conductivity: 1, initial: x, boundaries: {xmin: {value: 1}}}"],
     "nothing to fix its level"),
    (["flow.boundaries={}"], "nothing to fix its level"),
    (["flow={model: prescribed, velocity: [1]}", "solver.method=cg"], "bicgstab or gmres"),
])
def test_what_cannot_work_is_refused(septa, overrides, words):
    assert words in septa.run(COLUMN, *overrides, status=2).stderr


def test_a_heated_inlet_without_a_value_settles_where_time_leads(septa):
    case = """
        grid: {cells: [2, 8], size: [1, 1]}
        flow:
          model: darcy
          permeability: 2
          buoyancy: {T: [0, 1]}
          boundaries: {xmin: {pressure: 2}, ymin: {pressure: 1}}
        scalars:
          T: {diffusivity: 0.05, initial: 1, boundaries: {xmin: {flux: 0.2}, xmax: {value: 2}}}"""

    assert_allclose(septa.run(case)["T"], septa.run(case, "time.end=300", output="late")["T"],
                    rtol=1e-5)


def test_an_open_inlet_without_a_value_gets_a_note(septa):
    results = septa.run(COLUMN, "flow.boundaries.xmin={pressure: 1}", "scalars.C={initial: 2}",
                        "time.end=1")

    assert "enters through xmin" in results.stderr
    assert_allclose(results["C"], 2, rtol=1e-14)


@pytest.mark.parametrize("flow", [[], ["flow={model: darcy, permeability: 1}"]])
def test_a_field_that_moves_only_by_rounding_gets_no_note_on_its_budget(septa, flow):
    results = septa.run("""
        grid: {cells: [12, 11], size: [1, 1]}
        scalars:
          T:
            conductivity: 10^noise(1)
            initial: 2.1*(sin(x)^2 + cos(x)^2)
            boundaries: {ymax: {value: 2.1}}
        time: {end: 1, step: 0.5}
    """, *flow)

    assert "budget" not in results.stderr
    assert_allclose(results["T"], 2.1, rtol=1e-14)


def test_a_survey_of_uniform_ground_measures_its_resistivity(septa):
    case = septa.write("survey.yaml", septa.call("new", "resistivity-survey").stdout)
    probes = septa.run(case, "parameters.cover=500", "parameters.body=500").summary["probes"]

    geometry = 1 / 115 - 1 / 85 - 1 / 125 + 1 / 75
    assert 2 * np.pi * (probes["M"]["V"] - probes["N"]["V"]) / geometry == approx(500, rel=0.01)


def test_a_doublet_mines_the_heat_that_it_replaces(septa):
    case = septa.write("doublet.yaml", septa.call("new", "geothermal-doublet").stdout)
    results = septa.run(case, "time.end=2*year", "output={fields: []}")

    # So early, the producer still sees the undisturbed reservoir.
    produced = 10 + 0.031 * 2040
    assert results.summary["wells"]["producer"]["T"] == approx(produced, abs=0.05)
    cooling = (10 - 0.031 * results["z"])[:, None, None] - results["T"]
    mined = 2.58e6 * 50 * 50 * (cooling.sum(axis=(1, 2)) @ np.diff(results["z_faces"]))
    assert mined == approx(4.1e6 * (produced - 35) * 200 * 24 * 730.5, rel=2e-3)
