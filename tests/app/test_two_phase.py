"""Two-phase flow against exact answers. `septa verify` has the fronts and the imbibition."""

import numpy as np
import pytest
from scipy.special import exp1

from harness import DEVICE
from resuming import assert_same_results

FLUIDS = """
  model: two-phase
  permeability: 2
  porosity: 0.25
  water: {viscosity: 0.5}
  oil: {viscosity: 4}
  curves: {range: [0.2, 0.8], water: ((s - 0.2)/0.6)^2, oil: ((0.8 - s)/0.6)^2}
  initial: {pressure: 0, saturation: 0.2}"""
PLAIN = f"""
grid: {{cells: [9, 7], size: [9, 7]}}
flow:{FLUIDS}
  wells:
    - {{name: I, at: [0.5, 0.5], radius: 0.05, injects: true, rate: 0.1}}
    - {{name: P, at: [8.5, 6.5], radius: 0.05, pressure: 50}}
time: {{end: 20}}
output: {{report: false}}
"""
# Every term: layers, masks, regions, gravity, capillarity, sides, crossflow and a schedule.
MIXED = """
grid:
  cells: [9, 8, 5]
  size: [90, 80]
  stretch: {x: {ratio: 1.1}}
  layers: {top: 10 + x/30, bottoms: [8 + x/30, 6 + y/80, 4, 2, 0]}
flow:
  model: two-phase
  units: metric
  gravity: 9.81
  permeability: [100*exp(sin(x/9 + layer)), 80, 5]
  porosity: "abs(x - 45) < 8 && y < 30 ? 0 : 0.2"
  rock: {compressibility: 5e-5, reference: 100}
  barriers: [{side: ymax, where: abs(y - 45) < 5, factor: 0.2}]
  water: {density: 1000, viscosity: 0.5, compressibility: 4e-5, reference: 100}
  oil: {density: 800, table: [[50, 1.21, 2], [100, 1.2, 2.1], [200, 1.19, 2.4]]}
  curves:
    - {range: [0.2, 1], water: (s - 0.2)^2, oil: "max(0.85 - s, 0)^2", capillary: 0.2*(1 - s)^2}
    - table: [[0.1, 0, 1, 0.1], [0.5, 0.2, 0.3, 0.03], [1, 1, 0, 0]]
  region: "y < 40 ? 1 : 2"
  initial: {equilibrium: {pressure: 100, at: 9, contact: 1.3}}
  boundaries:
    ymin: {flux: 1e-3, where: x < 33}
    xmax: {pressure: 100.5, saturation: 0.5, where: layer == 5}
  wells:
    - {name: I, at: [5, 5], radius: 0.1, injects: true, rate: 20, pressure: 103}
    - {name: P, path: [[80, 75, 11], [30, 65, 5]], radius: 0.1, pressure: 98,
       oil_rate: {series: [[0, 6], [4, 0], [6, 12]], interpolate: step}}
time: {end: 12, tolerance: 0.02}
output: {report: false, probes: {mid: [30, 50, 5]}}
"""


def test_each_phase_is_conserved_by_an_independent_count(septa):
    results = septa.run(PLAIN)

    history, produced = results.history, results.summary["production"]
    assert 0.25 * np.sum(results["saturation"] - 0.2) == pytest.approx(produced["oil"], rel=1e-6)
    assert produced["oil"] + produced["water"] == pytest.approx(2, rel=1e-6)
    assert history["wells.P.oil_rate"] @ history["step_size"] == pytest.approx(produced["oil"])
    assert max(results.summary["balance"].values()) < 1e-6
    assert results["saturation"].min() >= 0.2 - 1e-14 and results["saturation"].max() <= 0.8


def test_all_terms_together_close_their_budgets(septa):
    results = septa.run(MIXED)

    history = results.history
    oil = history["reservoir.oil"]
    entered = history["boundary_flux.oil.xmax"] @ history["step_size"]
    assert oil[0] - oil[-1] + entered == pytest.approx(history["wells.P.oil"][-1], rel=1e-5)
    assert max(results.summary["balance"].values()) < 1e-6
    assert {4, 6} <= set(history["time"])
    is_stopped = (history["time"] > 4) & (history["time"] <= 6)
    assert np.abs(history["wells.P.oil_rate"][is_stopped]).max() < 1e-9
    assert history["wells.P.pressure"][1:].min() >= 98 and history["wells.I.pressure"].max() <= 103


def test_newtons_method_converges_fast_so_its_jacobian_is_right(septa):
    summary = septa.run(MIXED, "time={end: 2, step: 0.1, tolerance: 1e-8}").summary

    assert summary["iterations"]["failed_steps"] == 0
    assert summary["iterations"]["newton"] <= 6 * 20


def test_a_start_in_equilibrium_stays_at_rest(septa):
    still = ("flow.wells=[]", "flow.boundaries={}")
    start = septa.run(MIXED, *still, "time={end: 1e-9}", output="start")
    later = septa.run(MIXED, *still, "time={end: 1e4}")

    assert np.nanmax(start["saturation"]) > 0.99 and np.nanmin(start["saturation"]) < 0.5
    # Across the kink of the oil's table, a face's mean density misses the weight by 3e-7 bar.
    np.testing.assert_allclose(later["saturation"], start["saturation"], rtol=0, atol=1e-6)
    np.testing.assert_allclose(later["p"], start["p"], rtol=0, atol=1e-6)


def test_oil_alone_follows_theis(septa):
    results = septa.run(f"""
grid:
  cells: [61, 61]
  size: [400, 400]
  origin: [-200, -200]
  stretch: {{x: {{sinh: 5}}, y: {{sinh: 5}}}}
flow:{FLUIDS}
  rock: {{compressibility: 1e-4, reference: 0}}
  wells: [{{name: P, at: [0, 0], radius: 0.01, rate: 0.01}}]
time: {{end: 0.05, stops: [0.001]}}
output: {{report: false}}
""")

    for time in (0.001, 0.05):
        exact = -0.01 / (4 * np.pi * 0.5) * exp1(0.01**2 * 0.25e-4 / (4 * 0.5 * time))
        found, = results.history["wells.P.pressure"][results.history["time"] == time]
        assert found == pytest.approx(exact, rel=0.01)


@pytest.mark.parametrize("decay_time, stops", [
    *((time, range(1, 100)) for time in (0.1, 0.5, 2, 10)), (2, ()), (30, ())])
def test_a_tank_drains_exponentially_even_at_a_loose_tolerance(septa, decay_time, stops):
    """A sealed cell beside it stores far more, and must not hide its error."""
    history = septa.run(f"""
grid: {{cells: [2, 1], size: [2, 1]}}
flow:{FLUIDS}
  rock: {{compressibility: 1e-5, reference: 0}}
  barriers: [{{side: xmax, where: x < 1, factor: 0}}]
  wells:
    - name: P
      pressure: {{series: [[0, -1], [50, -2]], interpolate: step}}
      connections: [{{at: [0.5, 0.5], index: {1e-8 / decay_time}}}]
time: {{end: 100, tolerance: 0.05, stops: {list(stops)}}}
output: {{report: false}}
""", "flow.porosity=0.25e-3 + 0.25*(x > 1)").history

    times = history["time"]
    fall = 2 - np.exp(-times / decay_time) - np.exp(-np.maximum(times - 50, 0) / decay_time)
    errors = np.abs(history["production.oil"] / 0.25e-8 - fall) / np.where(times > 50, 2, 1)
    assert errors[np.isin(times, stops) if stops else ...].max() < 0.01


def test_a_well_gives_way_at_its_limit_though_nothing_is_compressible(septa):
    limits = ("flow.wells[0].pressure=90", "flow.wells[1].rate=0.04")
    wells = septa.run(PLAIN, *limits).summary["wells"]

    assert wells["I"]["pressure"] == 90
    assert wells["I"]["injection_rate"] == pytest.approx(0.04, rel=1e-5)
    assert wells["P"]["pressure"] > 50


def test_balanced_rates_keep_the_mean_pressure_and_others_fail_with_the_reason(septa):
    producer = "flow.wells[1]={name: P, at: [8.5, 6.5], radius: 0.05, rate: %g}"
    free = septa.run(PLAIN, producer % 0.1, output="free")

    assert abs(free["p"].mean()) < 1e-9
    np.testing.assert_allclose(free["saturation"], septa.run(PLAIN)["saturation"], atol=5e-3)
    failed = septa.run(PLAIN, producer % 0.05, output="failed", status=3)
    assert "the rates must balance" in failed.stderr


def test_a_producer_never_runs_backwards(septa):
    well = septa.run(MIXED, "flow.wells[1].pressure=150").summary["wells"]["P"]

    assert abs(well["oil"] + well["water"]) < 1e-9 and well["pressure"] < 110


def test_units_and_the_datum_change_nothing(septa):
    plain = septa.run(PLAIN, output="plain")
    scaled = septa.run(PLAIN, "flow.permeability=2e-13", "flow.water.viscosity=0.5e-9",
                       "flow.oil.viscosity=4e-9", "flow.initial.pressure=3e7",
                       "flow.wells[1].pressure=3e7 + 50e4")

    np.testing.assert_allclose(scaled["saturation"], plain["saturation"], atol=2e-3)
    np.testing.assert_allclose((scaled["p"] - 3e7) / 1e4, plain["p"], atol=2e-3)


def test_solids_thickness_and_a_periodic_axis_hold_their_pore_volume(septa):
    summary = septa.run(PLAIN, "grid.solids={rod: (x - 4.4)^2 + (y - 3.6)^2 < 2.9}",
                        "grid.thickness=2", "grid.periodic=[y]").summary

    pores = 0.25 * 2 * (63 - np.pi * 2.9)
    oil = summary["reservoir"]["oil"] + summary["production"]["oil"]
    assert oil == pytest.approx(0.8 * pores, rel=0.01)
    assert max(summary["balance"].values()) < 1e-6


def test_a_resumed_run_gives_the_same_bits(septa):
    whole = septa.run(MIXED, "time.max_steps=40", output="whole")

    septa.run(MIXED, "time.max_steps=25", flags=["--resume"])
    assert_same_results(septa.run(MIXED, "time.max_steps=40", flags=["--resume"]), whole)


def test_several_ranks_agree_with_one(septa):
    steps = "time={end: 7, step: 1, tolerance: 1e-8}"
    alone = septa.run(MIXED, steps, output="1")

    for ranks in (2, 4):
        shared = septa.run(MIXED, steps, output=str(ranks), ranks=ranks)
        for field in ("p", "saturation"):
            np.testing.assert_allclose(shared[field], alone[field], rtol=0, atol=1e-6)
        assert shared.summary["production"] == pytest.approx(alone.summary["production"], rel=1e-6)


@pytest.mark.parametrize("solver", ["{method: bicgstab}", "{preconditioner: ilu0}"])
def test_other_solvers_give_the_same(septa, solver):
    steps = "time={end: 2, step: 1, tolerance: 1e-8}"
    usual = septa.run(MIXED, steps, output="usual")

    other = septa.run(MIXED, steps, f"solver={solver}")
    np.testing.assert_allclose(other["p"], usual["p"], atol=1e-6)


@pytest.mark.parametrize("change, words", [
    ("flow.curves={table: [[0, 0, 1], [0.5, 0.4, 0.3], [0.7, 0.3, 0.1], [1, 1, 0]]}",
     "curves.table[2] makes the water's relative permeability 0.3 at the saturation 0.7"),
    ("flow.curves={table: [[0, 0, 1], [0, 1, 0]]}", "the first column must rise"),
    ("flow.curves={table: [[0, 0.1, 1], [1, 1, 0]]}", "must be 0 at that end"),
    ("flow.curves={table: [[0, 0, 1], [0.5, 0, 0], [1, 1, 0]]}", "lets neither phase flow"),
    ("flow.curves.capillary=s", "cannot rise"),
    ("flow.curves.capillary=1/(s - 0.2)", "must be finite"),
    ("flow.curves.water=s*x", "may name only s"),
    ("flow.region=2", "from 1 to 1"),
    ("flow.porosity=20", "For 20%, write 0.2"),
    ("flow.porosity=0.2 - x/10", "must be above 0"),
    ("flow.porosity=0.2*(x > 1)", "the well I, which lies in inactive cells only"),
    ("flow.initial.saturation=x", "from 0 to 1"),
    ("flow.water.density=1000", "gravity"),
    ("flow.oil.compressibility=1e-5", "reference"),
    ("flow.wells[0].rate=-1", "a rate has no sign"),
    ("flow.wells[0].radius=2", "radius"),
    ("flow.permeability=1 + t", "fixed in time"),
    ("scalars={T: {conductivity: 1}}", "carries no scalars"),
    ("solver.method=cg", "does not suit two-phase flow"),
    ("time.stops=[2, 1]", "later than the one before"),
])
def test_bad_input_is_refused(septa, change, words):
    assert words in septa.run(PLAIN, change, status=2).stderr


def test_python_reads_and_sets_the_saturation(septa):
    module = pytest.importorskip("septa")
    pytest.importorskip("septa._core")
    simulation = module.Simulation(septa.write("plain.yaml", PLAIN), DEVICE)

    simulation.advance(to=1)
    simulation["saturation"] = np.full((7, 9), 0.8)
    simulation.set("flow.wells[0].rate", 0.3)
    simulation.advance(to=2)

    assert simulation.summary["production"]["oil"] == pytest.approx(0.1, rel=1e-5)
    assert simulation.summary["production"]["water"] == pytest.approx(0.3, rel=1e-5)
    with pytest.raises(module.Error, match="from 0 to 1"):
        simulation["saturation"] = np.full((7, 9), 1.5)


@pytest.mark.parametrize("injects, produces, level", [
    ("1", "t < 10", 300), ("t < 10", "1", 150)])
def test_incompressible_fluids_come_to_rest_at_the_open_wells_limit(septa, injects, produces,
                                                                    level):
    results = septa.run(PLAIN, "flow.initial.pressure=200", "flow.wells=["
                        "{name: I, at: [0.5, 0.5], radius: 0.05, injects: true, rate: 0.1, "
                        f"pressure: 300, open: {injects}}}, "
                        "{name: P, at: [8.5, 6.5], radius: 0.05, pressure: 150, "
                        f"open: {produces}}}]")

    assert np.abs(results["p"] - level).max() < 1e-3


@pytest.mark.parametrize("inlet", [
    "flow.wells=[{name: I, at: [0.5, 0.5], radius: 0.05, injects: true, rate: 0.007*t}]",
    "flow.boundaries.xmin={flux: 0.001*t}"])
def test_a_ramp_delivers_its_volume_in_long_steps(septa, inlet):
    results = septa.run(PLAIN, "flow.wells=[]", "time.tolerance=0.05",
                        "flow.boundaries={xmax: {pressure: 0, saturation: 0.2}}", inlet)

    assert results.summary["injection"]["water"] == pytest.approx(0.007 * 20**2 / 2, rel=1e-9)
