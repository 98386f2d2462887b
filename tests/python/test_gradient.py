"""Adjoint gradients against central differences of whole solves, and what is refused."""

import numpy as np
import pytest

import septa
from differences import check_by_field, check_by_parameter
from harness import DEVICE

RANDOM = np.random.default_rng(17)
HELD = {"xmin": {"value": 1}, "xmax": {"value": 0}}


def plate(conductivity="exp(a)", grid=None, **keys):
    """2-D, stretched and masked. The field a and the parameter b are there to be used."""
    return {"parameters": {"b": 0.7}, "fields": {"a": RANDOM.normal(0, 0.7, (9, 11))},
            "grid": {"cells": [11, 9], "size": [2, 1],
                     "stretch": {"x": {"ratio": 1.1}, "y": {"tanh": 1}},
                     "active": "abs(x - 1) > 0.2 || abs(y - 0.5) > 0.15", **(grid or {})},
            "scalars": {"T": {"conductivity": conductivity, "boundaries": HELD, **keys}},
            "output": {"probes": {"A": [0.43, 0.31], "B": [1.97, 1], "C": [0.76, 0.52]}},
            "solver": {"tolerance": 1e-13}}


def aquifer(**keys):
    """3-D, with heads near 1000, and wells that span several layers."""
    wells = [{"name": "P", "at": [35, 42], "radius": 0.1, "rate": "-3e-3*b"},
             {"name": "I", "at": [72, 15], "radius": 0.1, "pressure": "1003 + b"}]
    river = {"name": "R", "where": "y > 50 && z > 15", "conductance": "1e-6*b*exp(a/2 + 5)",
             "stage": 1002, "bottom": "min(999 + x/25, 1002)"}
    return {"parameters": {"b": 0.7}, "fields": {"a": RANDOM.normal(-10, 0.7, (4, 6, 7))},
            "grid": {"cells": [7, 6, 4], "size": [100, 60, 20], "stretch": {"z": {"ratio": 0.8}},
                     "active": "x > 15 || y > 20"},
            "flow": {"model": "darcy", "permeability": ["exp(a)", "exp(a)", "b*exp(a)/10"],
                     "boundaries": {"xmin": {"pressure": 1000}}, "wells": wells,
                     "exchanges": [river], **keys},
            "output": {"probes": {"A": [30, 37, 8], "B": [88, 12, 20]}},
            "solver": {"tolerance": 1e-13}}


def survey():
    """Electrodes whose singularities are removed, on rough ground with a mask."""
    return {"parameters": {"b": 0.7}, "fields": {"a": RANDOM.normal(0, 1, (6, 7, 9))},
            "grid": {"cells": [9, 7, 6], "size": [9, 7, 5], "stretch": {"z": {"ratio": 0.9}},
                     "active": "x < 7 || z < 3"},
            "scalars": {"T": {"conductivity": "exp(a) + b*z/10",
                              "point_sources": [{"at": [3, 3.2, 5], "rate": "b"},
                                                {"at": [6.3, 4, 2.2], "rate": -1}],
                              "boundaries": {"default": {"value": 0}, "zmax": {"flux": 0}}}},
            "output": {"probes": {"A": [5, 3.2, 5], "B": [3.4, 1.1, 4.1], "C": [1, 5, 3]}},
            "solver": {"tolerance": 1e-13}}


def reacting():
    case = plate("b*exp(a)*(1 + c^2/2)", source="-T*c")
    case["scalars"]["c"] = {"conductivity": "1 + T", "source": "exp(a)*T - 2*c",
                            "boundaries": {"ymin": {"transfer": "1 + T^2", "ambient": 1}}}
    return case


def carried():
    case = plate("b*exp(a/4)", grid={"active": 1}, source="a - T^2", advection="central")
    return {**case, "flow": {"model": "prescribed", "velocity": ["3*y", 0]}}


OF_PLATE = {"A.T": 1, "B.T": -2, "C.T": 0.5, "boundary_flux.T.xmax": 0.7}
OF_AQUIFER = {"A.p": 1, "B.p": -2, "wells.P.pressure": 0.3, "wells.I.rate": 400,
              "exchanges.R.rate": 200, "boundary_flux.flow.xmin": 100}
ROD = {"active": 1, "solids": {"rod": "(x - 1.3)^2 + (y - 0.4)^2 < 0.06"}}
CASES = {
    "conductivity": (plate("exp(a) + b"), OF_PLATE),
    "sources": (plate("1 + x", source="a*b*sin(3*x)",
                      point_sources=[{"at": [0.5, 0.8], "rate": "b"}]), OF_PLATE),
    "point source": (plate("exp(a*b)", point_sources=[{"at": [0.5, 0.8], "rate": 3}]), OF_PLATE),
    "boundary data": (plate(2, boundaries={
        "xmin": {"value": "a + b"}, "ymax": {"flux": "a*b"},
        "xmax": {"transfer": "b*exp(a)", "ambient": "a^2"}}), OF_PLATE),
    "zones": (plate("x < 0.61 ? exp(a) : 5*b*exp(a)"), OF_PLATE),
    "thickness": (plate(1, grid={"thickness": "b + exp(a)"}), OF_PLATE),
    "odd ring": (plate("exp(a*b)", grid={"periodic": ["y"]}), OF_PLATE),
    "tensor": (plate({"xx": "1 + exp(a)", "yy": "1 + b", "xy": "0.2*b*tanh(a)"}, source=1),
               OF_PLATE),
    "curved solid": (plate("exp(a*b)", grid=ROD, boundaries={**HELD, "rod": {"value": "2*b"}}),
                     {**OF_PLATE, "boundary_flux.T.rod": 0.3}),
    "nonlinear": (plate("exp(a)*(1 + b*T^2)", source="-b*T^3", grid={"periodic": ["y"]},
                        boundaries={"xmin": {"value": "1 + b"},
                                    "xmax": {"flux": "exp(a)*(0.1 - T^4)"}}), OF_PLATE),
    "reacting": (reacting(), {**OF_PLATE, "A.c": 2}),
    "carried": (carried(), {"A.T": 1, "B.T": 1, "diffusive_flux.T.xmax": 1}),
    "wells": (aquifer(), OF_AQUIFER),
    "nonlinear wells": (aquifer(viscosity="exp((1000 - p)/50)"), OF_AQUIFER),
    "electrodes": (survey(), {"A.T": 1, "B.T": -2, "C.T": 1}),
}


@pytest.mark.parametrize("name", CASES)
def test_a_gradient_by_a_parameter_agrees_with_differences(name):
    check_by_parameter(*CASES[name])


@pytest.mark.parametrize("name", CASES)
def test_a_gradient_by_a_field_agrees_with_differences(name):
    check_by_field(*CASES[name])


def test_layers_in_series_have_the_textbook_gradient_over_many_decades():
    k = 10.0 ** np.array([-15, -11, -14, -12, -16, -13])
    case = {"fields": {"k": k}, "grid": {"cells": [6], "size": [6]},
            "flow": {"model": "darcy", "permeability": "k",
                     "boundaries": {"xmin": {"pressure": 2e7}, "xmax": {"pressure": 1e7}}}}
    found = septa.Simulation(case, DEVICE).gradient("boundary_flux.flow.xmin", wrt="k")
    exact = 1e7 / (k * np.sum(1 / k)) ** 2
    np.testing.assert_allclose(found, exact, rtol=1e-6, atol=1e-7 * exact.max())


@pytest.mark.parametrize("scale", [1e-12, 1, 1e9])
@pytest.mark.parametrize("section", ["parameters", "fields"])
def test_data_that_is_zero_has_a_gradient_in_any_units(scale, section):
    case = {section: {"end": 0}, "grid": {"cells": [10], "size": [1]},
            "scalars": {"T": {"conductivity": 3, "boundaries": {"xmin": {"value": scale},
                                                                "xmax": {"value": "end"}}}},
            "output": {"probes": {"A": [0.3]}}}
    found = septa.Simulation(case, DEVICE).gradient("A.T", wrt="end")
    assert np.sum(found) == pytest.approx(0.3, rel=1e-6)


def test_a_gradient_leaves_the_solution_as_it_is():
    case, weights = CASES["nonlinear"]
    simulation = septa.Simulation(case, DEVICE).solve()
    before = simulation["T"], simulation.summary["boundary_flux"]
    first = simulation.gradient(weights, "a")
    np.testing.assert_array_equal(simulation["T"], before[0])
    assert simulation.summary["boundary_flux"] == before[1]
    np.testing.assert_array_equal(simulation.gradient(weights, "a"), first)


def test_a_closed_region_has_gradients_of_differences_only():
    case = plate("exp(a*b)", boundaries={}, point_sources=[{"at": [0.5, 0.8], "rate": 1},
                                                           {"at": [1.5, 0.2], "rate": -1}])
    check_by_parameter(case, {"A.T": 1, "B.T": -1})
    with pytest.raises(septa.Error, match="A.T cannot be differentiated: nothing fixes the level"):
        septa.Simulation(case, DEVICE).gradient("A.T", "b")


def test_electrodes_have_no_gradient_by_anisotropy_where_there_is_none():
    simulation = septa.Simulation(survey(), DEVICE, {"scalars.T.conductivity": [0.7, 0.7, "b"]})
    with pytest.raises(septa.Error, match="b is at the edge.*anisotropic"):
        simulation.gradient("A.T", "b")


DARCY = {"model": "darcy", "permeability": "b",
         "boundaries": {"xmin": {"pressure": 1}, "xmax": {"pressure": 0}}}


@pytest.mark.parametrize("changes, column, name, words", [
    ({}, "A.T", "c", "by c, which is under neither parameters nor fields"),
    ({}, "A.T", "b", "by b, which no equation uses"),
    ({}, "D.T", "a", "D.T is not a column.*The columns are: step, time"),
    ({}, "balance.T", "a", "balance.T cannot be differentiated"),
    ({"time.end": 1}, "A.T", "a", "only steady states"),
    ({"grid.size": ["2 + b", 1], "grid.active": 1}, "A.T", "b", r"grid.size\[0\]"),
    ({"parameters.c": "2*b", "scalars.T.source": "x < c"}, "A.T", "b", "scalars.T.source jumps"),
    ({"output.probes.A": ["b/2", 0.3]}, "A.T", "b", "output.probes.A"),
    ({"parameters.b": 0, "scalars.T.conductivity": "b + (x < 1.5)"}, "A.T", "b", "at the edge"),
    ({"scalars.T.conductivity": "b - 0.7 + (x < 1.5)"}, "A.T", "b", "at the edge"),
    ({"flow": DARCY}, "A.u", "b", "A.u cannot be differentiated"),
    ({"flow": DARCY}, "A.T", "b", "follows the flow, which b changes"),
    ({"flow": DARCY, "flow.viscosity": "1 + T"}, "A.p", "b", "the flow depends on a scalar"),
    ({"flow": DARCY, "parameters.b": 500}, "A.T", "a", "its advection is limited"),
])
def test_what_has_no_gradient_is_refused_by_name(changes, column, name, words):
    simulation = septa.Simulation(plate(), DEVICE, set=changes)
    with pytest.raises(septa.Error, match=words):
        simulation.gradient(column, wrt=name)
