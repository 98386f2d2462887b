"""`precision: single` gives the answers of double precision, whatever the datums are."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx

from resuming import assert_same_results

BOX = """
parameters: {T0: 0}
grid: {cells: [12, 10, 14], size: [2, 2, 1], periodic: [x], stretch: {z: {tanh: 1.2}}}
flow:
  model: navier-stokes
  viscosity: 0.02
  buoyancy: {T: [0, 0, 100]}
  initial: [0.2*sin(pi*y), 0.1*sin(pi*x)*cos(pi*z), 0]
scalars:
  T:
    diffusivity: 0.02
    initial: T0 + 0.01*(1 - 2*z) + 0.002*sin(pi*x)
    boundaries: {zmin: {value: T0 + 0.01}, zmax: {value: T0 - 0.01}}
time: {end: 0.5, step: 0.02}
output: {fields: [], report: false, probes: {a: [0.7, 0.9, 0.3]}}
"""
POST = """
grid: {cells: [48, 24], size: [4, 2], solids: {post: (x - 1.2)^2 + (y - 0.9)^2 < 0.1}}
flow:
  model: navier-stokes
  viscosity: 0.02
  boundaries: {xmin: {velocity: [1, 0]}, xmax: outflow}
time: {end: 0.3, step: 0.01}
output: {fields: [], report: false}
"""
SINGLE = "precision=single"


def assert_agree(one, other, names, share=1e-4):
    for name in names:
        spread = np.nanmax(other[name]) - np.nanmin(other[name])
        assert_allclose(one[name], other[name], rtol=0, atol=share * spread, err_msg=name)


@pytest.mark.parametrize("changes", [
    [], ["time.scheme=implicit"], ["time={end: 0.5}"], ["grid.periodic=[x, y]"],
    ["grid.cells=[9, 7, 11]", "grid.periodic=[x, y]", "flow.bulk_velocity=0.3"],
    ["flow.subgrid=amd", "flow.advection=upwind", "flow.coriolis=2", "flow.force=[-u, 0, -9.81]"],
    ["grid.solids.ball=(x-1)^2 + (y-1)^2 + (z-0.5)^2 < 0.1", "flow.subgrid=smagorinsky",
     "scalars.T.boundaries.ball={value: T0 + 0.02}"],
    ["grid.solids.ball=(x-1)^2 + (y-1)^2 + (z-0.5)^2 < 0.1",
     "scalars.T.solids.ball={conductivity: 0.1, capacity: 2}"],
    ["scalars.T.source=-10*(T - T0)^2", "scalars.c={initial: x, reactions: {c: -1}}"],
    ["scalars.T.diffusivity={xx: 0.02, yy: 0.02, zz: 0.02, xy: 0.01}", "time.step=0.008"],
], ids=str)
def test_a_hundredth_of_a_kelvin_at_room_temperature(septa, changes):
    changes = ["parameters.T0=300", *changes]
    single = septa.run(BOX, *changes, SINGLE)
    double = septa.run(BOX, *changes, output="double")

    assert_agree(single, double, "uvwpT")
    assert single.history["a.T"][-1] == approx(double.history["a.T"][-1], abs=1e-6)
    assert single.summary["balance"]["T"] < 1e-5
    for solid, force in double.summary["forces"].items():
        assert single.summary["forces"][solid] == approx(force, abs=1e-5)


@pytest.mark.parametrize("changes", [
    [], ["solver.preconditioner=multigrid"], ["time.scheme=implicit"],
    ["flow.boundaries={xmin: {pressure: 1e5 + 2}, xmax: {pressure: 1e5}}"],
    ["flow.boundaries.ymax=outflow", "flow.force=[0, -1e3]"],
    ["grid.solids.post={shape: (x - 1.2)^2 + (y - 0.9)^2 < 0.1, offset: [0, 0.3*t^2]}",
     "flow.force=[0, -1e3]"],
    ["grid.periodic=[x]", "flow.boundaries={}", "flow.bulk_velocity=1"],
], ids=str)
def test_flow_past_a_solid(septa, changes):
    single = septa.run(POST, *changes, SINGLE)
    double = septa.run(POST, *changes, output="double")

    assert_agree(single, double, "uvp")
    assert single.summary["forces"]["post"] == approx(double.summary["forces"]["post"], abs=1e-3)


def test_several_ranks_agree_with_one(septa):
    changes = ["parameters.T0=300", "flow.subgrid=amd", "time.scheme=implicit", SINGLE]

    assert_agree(septa.run(BOX, *changes, ranks=2), septa.run(BOX, *changes, output="one"), "uvwT")


def test_a_flow_needs_half_of_the_memory(septa):
    case = """
    grid: {cells: [62, 64, 64], size: [1, 1, 1], periodic: [x, y, z]}
    flow: {model: navier-stokes, viscosity: 1}
    time: {end: 1, max_steps: 1}
    output: {fields: [], report: false}
    """
    single, double = (septa.run(case, f"precision={word}", output=word).summary["bytes_per_cell"]
                      for word in ("single", "double"))

    assert single < 0.5 * double + 9  # results pass through a field of doubles


def test_the_datum_follows_a_scalar_that_leaves_it(septa):
    """Beside a wall, the rounding of a stale datum would pass for a steady flux."""
    case = """
    precision: single
    grid: {cells: [8, 96], size: [4, 1], periodic: [x], stretch: {y: {tanh: 2.5}}}
    flow: {model: navier-stokes, viscosity: 0.05, force: [0.4, 0]}
    scalars: {T: {diffusivity: 0.1, initial: 300, boundaries: {ymin: {value: 300.01}}}}
    time: {end: 200}
    output: {report: false, checkpoint_every: 1000}
    """
    whole = septa.run(case, output="whole")
    septa.run(case, "time.max_steps=400")

    assert_allclose(whole["T"], 300.01, rtol=0, atol=1e-8)
    assert whole.summary["balance"]["T"] < 1e-5
    assert_same_results(septa.run(case, flags=["--resume"]), whole)


@pytest.mark.parametrize("first, second", [("single", "double"), ("double", "single")])
def test_a_checkpoint_says_its_precision_and_converts(septa, first, second):
    changes = ["parameters.T0=300", "output.checkpoint_every=9"]
    septa.run(BOX, *changes, f"precision={first}", "time.max_steps=10")
    with h5py.File(septa.folder / "out/checkpoint.h5") as file:
        assert file["precision"][()].decode() == first
    resumed = septa.run(BOX, *changes, f"precision={second}", flags=["--resume"])

    assert_agree(resumed, septa.run(BOX, *changes, output="whole"), "uvwT")


@pytest.mark.parametrize("changes, complaint", [
    (["flow={model: stokes, viscosity: 1}"], "is for Navier-Stokes flow"),
    (["time.steady=1e-6"], "steady state"),
    (["scalars.T.melting={at: 0, latent: 1}"], "needs double"),
])
def test_what_needs_double_is_refused(septa, changes, complaint):
    assert complaint in septa.run(BOX, *changes, SINGLE, status=2).stderr
