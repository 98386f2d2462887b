"""Gradients of groundwater flow against central differences of whole solves."""

import numpy as np
import pytest

import septa
from differences import check_by_field, check_by_parameter
from harness import DEVICE

RANDOM = np.random.default_rng(18)
STEP = 5e-5  # short, so that no cell passes a kink
SLOPING = {"top": "40 - 0.004*x", "bottoms": ["22 + 0.003*y", "12 - 0.002*x", "0.002*y"]}
LAKE = {"name": "lake", "where": "x > 800", "pressure": "27 + b + a/5"}
PUMP = {"name": "P", "at": [330, 420], "radius": 0.2, "rate": "-600*b", "skin": "b + a/3"}


def valley(layers=SLOPING, **keys):
    """Three layers that drain into a lake, with a pump off the centre of its cells."""
    flow = {"model": "darcy", "permeability": ["5*exp(a)", "5*exp(a)", "b*exp(a/2)/5"],
            "recharge": "1e-3*b*exp(a/2)", "fixed": [LAKE], "wells": [PUMP], **keys}
    return {"parameters": {"b": 0.7}, "fields": {"a": RANDOM.normal(0, 0.5, (3, 6, 8))},
            "grid": {"cells": [8, 6, 3], "size": [900, 600], "layers": layers,
                     "stretch": {"x": {"ratio": 0.95}}, "active": "x > 150 || y > 200"},
            "flow": flow, "output": {"probes": {"A": [270, 370, 8], "B": [730, 120, 25]}},
            "solver": {"tolerance": 1e-13}}


def slope(**keys):
    """A vertical section in the rain."""
    return {"parameters": {"b": 0.7}, "fields": {"a": RANDOM.normal(0, 0.3, (8, 10))},
            "grid": {"cells": [10, 8], "size": [10, 4]},
            "flow": {"model": "darcy", "permeability": "b*exp(a)", **keys},
            "output": {"probes": {"A": [2.7, 0.9], "B": [7.3, 3.1]}},
            "solver": {"tolerance": 1e-13}}


def table(**keys):
    """The pump empties its bore in the top layer, where water then seeps in."""
    return valley(unconfined=True, water_table=keys, wells=[{**PUMP, "rate": "-1000*b"}])


HEADS = {"A.p": 1, "B.p": -2}
OF_VALLEY = {**HEADS, "wells.P.pressure": 0.3, "wells.P.rate": 1e-3, "exchanges.lake.rate": 2e-3}
OF_SLOPE = {**HEADS, "boundary_flux.flow.xmax": 3}
SIDES = {"xmin": {"pressure": "2.5 + b"}, "xmax": "seepage"}
RAIN = {"xmin": {"pressure": 1.5}, "xmax": "seepage", "ymax": {"type": "seepage", "flux": "b/20"}}
SPRING = {"name": "S", "where": "x < 200 && y > 400", "pressure": 29}
CASES = {
    "layers": (valley(), OF_VALLEY),
    "pinched layers": (valley({**SLOPING, "bottoms": ["min(40 - 0.004*x, 20 + x/30)",
                                                      "min(20 + x/30, 30 - y/20)", -1]}),
                       OF_VALLEY),
    "two fixed heads": (valley(fixed=[LAKE, SPRING], wells=[{**PUMP, "at": [790, 330]}]),
                        {**OF_VALLEY, "exchanges.S.rate": 0.01, "exchanges.recharge.rate": 1e-3}),
    "well at a pressure": (valley(wells=[{"name": "P", "at": [330, 420], "radius": "b/4",
                                          "pressure": "20 + b"}]), OF_VALLEY),
    "well at its limit": (valley(wells=[{**PUMP, "pressure": "26 + b"}]), OF_VALLEY),
    "well within its limit": (valley(wells=[{**PUMP, "pressure": 5}]), OF_VALLEY),
    "slanted well": (valley(wells=[{"name": "P", "path": [[200, 250, 30], [520, 430, 5]],
                                    "radius": 0.1, "rate": "-600*b"}]), OF_VALLEY),
    "gravity": (valley(force=[0, 0, "-b/10"]), OF_VALLEY),
    "evapotranspiration": (valley(evapotranspiration={"rate": "2e-3*exp(a)", "depth": "2*b",
                                                      "surface": "26 + y/200 + a"}),
                           {**OF_VALLEY, "exchanges.evapotranspiration.rate": 5e-3}),
    "barriers": (valley(barriers=[{"around": "x + y > 900", "conductance": "0.01*b*exp(a)"},
                                  {"side": "xmax", "where": "x < 250", "factor": "b/(2 + a^2)"}]),
                 OF_VALLEY),
    "water table": (table(), OF_VALLEY),
    "upstream": (table(weighting="upstream"), OF_VALLEY),
    "harmonic": (table(weighting="harmonic", leakance="dewatered"), OF_VALLEY),
    "perched": (table(leakance="variable", perched=True), OF_VALLEY),
    "dam": (slope(unconfined=True, boundaries=SIDES), OF_SLOPE),
    "soil": (slope(soil={"alpha": "2*b*exp(a/3)", "n": "1.5 + b", "residual": 0.1,
                         "saturated": 0.4}, boundaries=RAIN), OF_SLOPE),
    "drained soil": (slope(soil={"water_content": "0.4*exp(psi)",
                                 "relative_permeability": "exp((1 + b + a)*psi)"},
                           boundaries={"ymin": "free-drainage", "ymax": {"flux": "0.05*exp(a)"}}),
                     HEADS),
}


@pytest.mark.parametrize("name", CASES)
def test_a_gradient_by_a_parameter_agrees_with_differences(name):
    check_by_parameter(*CASES[name], STEP)


@pytest.mark.parametrize("name", CASES)
def test_a_gradient_by_a_field_agrees_with_differences(name):
    check_by_field(*CASES[name], STEP)


def test_a_gradient_by_a_map_is_a_map():
    case = valley(unconfined=True, wells=[PUMP])
    case["fields"]["a"] = case["fields"]["a"][0]
    check_by_field(case, OF_VALLEY, STEP)


def test_roots_that_reach_through_layers_have_gradients():
    case = valley(unconfined=True, evapotranspiration={
        "rate": "1e-3*exp(a)", "depth": "20 + 2*b", "surface": "38 + y/200 + a"})
    case["fields"]["a"] = case["fields"]["a"][0]
    weights = {**OF_VALLEY, "exchanges.evapotranspiration.rate": 5e-3}
    check_by_parameter(case, weights, STEP)
    check_by_field(case, weights, STEP)


def test_dupuits_mound_has_its_gradients():
    """h² = h₀² + (R/K) x (L − x), with the ditches L apart."""
    case = {"parameters": {"K": 8, "R": 1e-3},
            "grid": {"cells": [21, 1, 1], "size": [1050, 50, 40], "origin": [-25, 0, 0]},
            "flow": {"model": "darcy", "permeability": "K", "recharge": "R", "unconfined": True,
                     "fixed": [{"name": "ditch", "where": "x < 25 || x > 975", "pressure": 10}]},
            "output": {"probes": {"A": [300, 25, 20]}}}
    simulation = septa.Simulation(case, DEVICE)
    rise = 1e-3 / 8 * 300 * 700
    by_logarithm = rise / (2 * np.sqrt(100 + rise))
    assert simulation.gradient("A.p", "R") == pytest.approx(by_logarithm / 1e-3, rel=1e-6)
    assert simulation.gradient("A.p", "K") == pytest.approx(-by_logarithm / 8, rel=1e-6)
    assert simulation.gradient("exchanges.ditch.rate", "R") == pytest.approx(-950 * 50, rel=1e-6)


SALT = {"scalars.C": {"conductivity": 1e3, "source": "a - C"}, "flow.inflow": {"C": 0},
        "flow.permeability": 5, "flow.recharge": 1e-3, "flow.fixed[0].pressure": 27}


@pytest.mark.parametrize("changes, column, name, words", [
    ({}, "A.p", "layer", "by layer, which is under neither"),
    ({"grid.layers.top": "40 + b"}, "A.p", "b", "grid.layers.top"),
    ({"flow.wells[0].z": ["20*b", 5]}, "A.p", "b", r"flow.wells\[0\].z"),
    ({"flow.unconfined": "a"}, "A.p", "a", "flow.unconfined"),
    ({"flow.barriers": [{"around": "max(a, 0)", "factor": 0.5}]}, "A.p", "a", "around"),
    ({"flow.unconfined": True}, "A.saturation", "a", "A.saturation cannot be differentiated"),
    ({"output.budgets": {"all": 1}}, "budgets.all.lake_out", "a", "lake_out cannot be"),
    ({"flow.force": [0, 0, "a/10"]}, "A.p", "a", "acts all along a bore"),
    ({**SALT, "flow.wells[0].rate": 0, "flow.wells[0].skin": 0}, "A.C", "a", "a bore carries it"),
])
def test_what_has_no_gradient_is_refused_by_name(changes, column, name, words):
    simulation = septa.Simulation(valley(), DEVICE, set=changes)
    with pytest.raises(septa.Error, match=words):
        simulation.gradient(column, wrt=name)
