"""Two solutes that consume each other, in a dispersing flow across the axes."""

import numpy as np
import pytest

PLUME = """
    parameters: {k: 10}
    grid: {cells: [45, 30], size: [300, 200]}
    flow:
      model: darcy
      permeability: 10
      boundaries: {default: {pressure: 50 - 0.01*(x*cos(pi/6) + y*sin(pi/6))}}
    scalars:
      fuel:
        dispersivity: &lengths {longitudinal: 10, transverse: 1}
        boundaries: {default: {inflow: 0}}
        point_sources: [{at: [50, 50], rate: 1}]
      oxygen:
        dispersivity: *lengths
        boundaries: {default: {inflow: 0.5}}
        initial: 0.5
    output: {report: false}
"""
RATES = ["10*fuel*oxygen", "fuel*oxygen*(1 + x/300)",
         "0.125*fuel/(0.05 + fuel)*oxygen/(0.01 + oxygen)"]


def consumed_at(rate):
    return f"scalars.fuel.source=-{rate}", f"scalars.oxygen.source=-3*{rate}"


@pytest.mark.parametrize("rate", RATES)
def test_the_steady_plume_is_bounded_and_takes_three_parts_of_oxygen(septa, rate):
    results = septa.run(PLUME, *consumed_at(rate))

    assert results["fuel"].min() >= 0
    assert 0 <= results["oxygen"].min() and results["oxygen"].max() < 0.5 + 1e-6
    fuel, oxygen = (sum(results.summary["boundary_flux"][name].values())
                    for name in ("fuel", "oxygen"))
    assert oxygen == pytest.approx(3 * (1 + fuel), rel=1e-6)


def test_a_fast_reaction_leaves_what_mixing_cannot_burn(septa):
    tracer = septa.run(PLUME, output="tracer")["fuel"]
    results = septa.run(PLUME, *consumed_at("300*fuel*oxygen"))

    # fuel - oxygen/3 does not react, and the two cannot meet.
    miss = results["fuel"] - np.maximum(tracer - 0.5 / 3, 0)
    assert np.abs(miss).max() < 0.1 * tracer.max()


@pytest.mark.parametrize("time", ["{end: 150}", "{end: 150, step: 15}"])
def test_a_spill_stays_bounded_and_takes_three_parts_of_oxygen(septa, time):
    spill = "exp(-((x - 150)^2 + (y - 100)^2)/200)"
    results = septa.run(PLUME, *consumed_at(RATES[2]), "scalars.fuel.point_sources=[]",
                        f"scalars.fuel.initial={spill}", f"time={time}")

    assert results["fuel"].min() >= 0
    assert 0 <= results["oxygen"].min() and results["oxygen"].max() <= 0.5
    burnt = np.pi * 200 / (300 * 200) - results["fuel"].mean()
    assert 0.5 - results["oxygen"].mean() == pytest.approx(3 * burnt, rel=1e-3)
    assert max(results.summary["balance"].values()) < 1e-6
