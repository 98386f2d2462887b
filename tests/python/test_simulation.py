"""A live Simulation, and how it behaves as a library."""

import gc
import multiprocessing
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import septa
from harness import DEVICE, PATIENCE
from septa import _core

WAVE = {"parameters": {"k": 1}, "grid": {"cells": [64, 3], "size": ["2*pi", 1], "periodic": ["x"]},
        "scalars": {"T": {"conductivity": "k", "initial": "sin(x)"}}, "time": {"end": 10},
        "output": {"probes": {"a": ["pi/2", 0.5]}}}
SLAB = {"parameters": {"k": 1}, "grid": {"cells": [8], "size": [1]},
        "scalars": {"T": {"conductivity": "k", "boundaries": {"xmin": {"flux": 2},
                                                              "xmax": {"value": 0}}}},
        "output": {"probes": {"a": [0]}}}
PATHS = [{"time.scheme": "adi"}, {"time.scheme": "implicit"},
         {"flow": {"model": "navier-stokes", "viscosity": 1}}]
ENDLESS = {"time.step": 1e-3, "time.end": 1e6}
# Some 10,000 iterations of a million cells.
SLOW = {"grid": {"cells": [2000, 500], "size": [4, 1]}, "solver": {"preconditioner": "jacobi"},
        "scalars": {"T": {"conductivity": "1 + x", "boundaries": {"xmin": {"value": 1},
                                                                  "xmax": {"value": 0}}}}}


def wave(**options):
    return septa.Simulation(WAVE, DEVICE, **options)


def check_wave(simulation, level, amplitude):
    """The three-point Laplacian slows the decay by h²/12, which is 8e-4."""
    exact = level + amplitude * np.sin(simulation.fields.x.values)
    np.testing.assert_allclose(simulation["T"] - exact, 0, atol=2.5e-3 * amplitude)


@pytest.mark.parametrize("path", PATHS)
def test_a_run_goes_on_from_its_state_with_new_fields_and_data(path):
    simulation = wave(set=path).advance(to=0.5)
    simulation["T"] = 3 * simulation["T"] + 1
    simulation.advance(to=1)
    check_wave(simulation, 1, 3 * np.exp(-1))

    before = simulation["T"]
    simulation.set("parameters.k", 4).set("output.probes.b", [1, 1])
    np.testing.assert_array_equal(simulation["T"], before)
    simulation.advance(to=1.25)
    check_wave(simulation, 1, 3 * np.exp(-2))

    history = simulation.history
    assert list(history.step) == list(range(simulation.steps + 1))
    assert history.time.iloc[-1] == simulation.time == 1.25
    assert list(history["b.T"].notna()) == list(history.time > 1)
    assert simulation.summary["status"] == "unfinished"
    assert simulation.summary["balance"]["T"] < 1e-8


def test_a_steady_case_is_solved_again_after_a_change():
    simulation = septa.Simulation(SLAB, DEVICE)
    for key, value, exact in [("parameters.k", 4, 0.5), ("parameters.k", "1/2", 4),
                              ("scalars.T.conductivity", np.repeat([1, 2], 4), 1.5),
                              ("scalars.T.boundaries.xmax.value", 7, 8.5)]:
        simulation.set(key, value)
        assert simulation.solve().summary["probes"]["a"]["T"] == pytest.approx(exact)
    simulation["T"] = 0
    assert simulation.solve().summary["probes"]["a"]["T"] == pytest.approx(8.5)


def test_a_water_table_goes_on_with_new_heads_and_rain():
    """A closed basin holds all its rain: 0.2 dh/dt = R."""
    basin = {"parameters": {"R": 0.01},
             "grid": {"cells": [4, 3, 2], "size": [4, 3], "layers": {"top": 9, "bottoms": [4, 0]}},
             "flow": {"model": "darcy", "permeability": 1e4, "unconfined": True, "initial": 2,
                      "specific_yield": 0.2, "recharge": "R"}, "time": {"end": 100}}
    simulation = septa.Simulation(basin, DEVICE).advance(to=10)
    simulation["p"] = simulation["p"] + 1
    simulation.set("parameters.R", 0.03).advance(to=20)
    np.testing.assert_allclose(simulation["p"], 5, atol=1e-4)
    np.testing.assert_allclose(simulation["saturation"][1], 0.2, atol=1e-4)


def test_a_velocity_is_written_on_its_faces():
    simulation = wave(set=PATHS[2])
    simulation["faces/u"] = 2
    assert simulation["faces/u"].shape == simulation.fields.u_faces.shape == (3, 65)
    np.testing.assert_allclose(simulation["u"], 2)
    simulation["faces/u"] = simulation.fields.u_faces * simulation.fields.y
    np.testing.assert_allclose(simulation["u"][:, 0], [1 / 3, 1, 5 / 3])
    with pytest.raises(septa.Error, match="Set 'faces/u'"):
        simulation["u"] = simulation["u"]


def test_a_vortex_is_written_one_component_after_the_other():
    """Neither component of Taylor and Green's vortex is free of divergence alone."""
    box = {"grid": {"cells": [32, 32], "size": ["2*pi", "2*pi"], "periodic": ["x", "y"]},
           "flow": {"model": "navier-stokes", "viscosity": 0.1}, "time": {"end": 1}}
    simulation = septa.Simulation(box, DEVICE)
    at = simulation.fields
    vortex = {"u": np.cos(at.y) * np.sin(at.x_faces), "v": -np.sin(at.y_faces) * np.cos(at.x)}
    for name, values in vortex.items():
        simulation["faces/" + name] = values.values
    with pytest.raises(septa.Error, match="NaN"):
        simulation["faces/v"] = np.nan
    for name, values in vortex.items():
        np.testing.assert_allclose(simulation.fields[name + "_faces"], values, atol=1e-12)

    simulation.advance(to=0.5)
    for name in vortex:
        simulation["faces/" + name] *= 2
    simulation.advance(to=1)
    for name, values in vortex.items():
        np.testing.assert_allclose(simulation["faces/" + name], 2 * np.exp(-0.2) * values,
                                   atol=2e-3)


ONES = np.ones((3, 64))


@pytest.mark.parametrize("change, words", [
    (lambda s: s.__setitem__("T", ONES.T), r"the shape \(3, 64\)"),
    (lambda s: s.__setitem__("T", ONES * np.nan), "NaN"),
    (lambda s: s.__setitem__("T", "warm"), "real numbers"),
    (lambda s: s.__setitem__("T", [[1, 2], [3]]), "T "),
    (lambda s: s.__setitem__("c", ONES), "no field c"),
    (lambda s: s[3], "must be text"),
    (lambda s: s.set("parameters.k", -1), "cannot be negative"),
    (lambda s: s.set("parameters.kk", 1), "neither has nor uses"),
    (lambda s: s.set("scalars.T.conductivity", ONES * np.nan), "scalars.T.conductivity"),
    (lambda s: s.set({"parameters.k": 2, "grid.cells": [9, 9]}), "cannot go on with that change"),
    (lambda s: s.set("time", None), "cannot lose"),
    (lambda s: s.set("parameters.k"), "a key and its value"),
    (lambda s: s.advance(to=0.1), "0.5 already"),
    (lambda s: s.advance(to=float("nan")), "cannot advance"),
    (lambda s: s.advance(to="later"), "real numbers"),
    (lambda s: s.view("mask"), "no field mask"),
])
def test_a_refused_call_changes_nothing(change, words):
    simulation, twin = wave().advance(to=0.5), wave().advance(to=0.5)
    with pytest.raises(septa.Error, match=words):
        change(simulation)
    np.testing.assert_array_equal(simulation.advance(to=1)["T"], twin.advance(to=1)["T"])


def test_values_that_break_a_coefficient_are_refused():
    simulation = wave(set={"scalars.T.conductivity": "2 + T"}).advance(to=0.1)
    before = simulation["T"]
    with pytest.raises(septa.Error, match="scalars.T.conductivity"):
        simulation["T"] = -5
    np.testing.assert_array_equal(simulation["T"], before)
    assert simulation.advance(to=0.2).time == 0.2


def test_a_view_shares_the_memory_and_outlives_its_simulation():
    held = _core.held_bytes()
    simulation = wave()
    view, copy = simulation.view("T"), simulation["T"]
    assert view.__dlpack_device__() == ((2, 0) if DEVICE == "gpu" else (1, 0))
    shared = view.__dlpack__() if DEVICE == "gpu" else np.from_dlpack(view)
    simulation["T"] = 2 * copy

    del simulation, view
    assert _core.held_bytes() > held
    if DEVICE == "cpu":
        np.testing.assert_array_equal(shared, 2 * copy)
    del shared
    assert _core.held_bytes() == held


def resident_bytes():
    with open("/proc/self/statm") as file:
        return 4096 * int(file.read().split()[1])


def test_a_thousand_simulations_leak_nothing():
    case = {**SLAB, "fields": {"a": np.ones((16, 16))}, "grid": {"cells": [16, 16], "size": [1, 1]},
            "output": {"probes": {"a": [0, 0]}}}

    def use(count):
        for n in range(count):
            simulation = septa.Simulation(case, DEVICE, {"scalars.T.source": "a"}).solve()
            simulation.view("T").__dlpack__()
            if n % 10 == 0:
                simulation.set("parameters.k", 2).gradient("a.T", "a")
                with pytest.raises(septa.Error):
                    simulation.set("parameters.k", -1)
        del simulation
        gc.collect()
        return _core.held_bytes(), resident_bytes()

    before, after = use(100), use(1000)
    assert after[0] == before[0]
    assert after[1] - before[1] < 1000 * 1024  # less than half a field for each


@pytest.fixture
def ctrl_c():
    """Sends SIGINT when called, a moment later."""
    timers = []

    def send():
        timers.append(threading.Timer(0.3, signal.pthread_kill,
                                      [threading.main_thread().ident, signal.SIGINT]))
        timers[-1].start()

    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield send
    for timer in timers:
        timer.cancel()
    signal.signal(signal.SIGINT, inherited)


def test_ctrl_c_stops_between_steps_and_the_run_goes_on_to_the_same_bits(ctrl_c):
    simulation = wave(set=ENDLESS)
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()  # from a thread, which can run only if the GIL is released
        simulation.advance()
    end = simulation.time + 0.01
    np.testing.assert_array_equal(simulation.advance(to=end)["T"],
                                  wave(set=ENDLESS).advance(to=end)["T"])


@pytest.mark.parametrize("time", [{}, {"time": {"end": 1e6, "step": 1e6}}])
def test_ctrl_c_stops_within_a_long_solve(ctrl_c, time):
    simulation = septa.Simulation({**SLOW, **time}, "cpu")
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        simulation.solve()
    assert simulation.steps == 0 and not simulation["T"].any()

    simulation.set({"solver": None, "grid.cells": [20, 5]})
    assert simulation.solve().summary["status"] == "finished"


def test_ctrl_c_leaves_a_written_run_its_checkpoint(ctrl_c, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        septa.run(WAVE, tmp_path, DEVICE, ENDLESS)
    stopped = septa.open(tmp_path).summary
    assert stopped["status"] == "interrupted"
    changes = {**ENDLESS, "time.end": stopped["time"] + 0.01}
    assert septa.run(WAVE, tmp_path, DEVICE, changes, resume=True).summary["restarts"] == 1


def test_a_notebook_gets_a_bar_and_a_readable_repr(ctrl_c, capsys, monkeypatch):
    import tqdm.auto  # noqa: F401, before it could take this for a real notebook

    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    simulation = wave(set=ENDLESS)
    assert repr(simulation) == (f"<septa.Simulation case: 64 x 3 cells on the {DEVICE.upper()}, "
                                "t = 0 of 1e+06 after 0 steps; fields T>")
    with pytest.raises(KeyboardInterrupt):
        ctrl_c()
        simulation.advance()
    assert "%|" in capsys.readouterr().err


def surface(k):
    return septa.run(SLAB, device="cpu", set={"parameters.k": k, "grid.cells": [20000]}).summary[
        "probes"]["a"]["T"]


def test_threads_and_forked_processes_may_share_a_sweep():
    values = np.arange(1, 9)
    with ThreadPoolExecutor(3) as threads:
        np.testing.assert_allclose(list(threads.map(surface, values)), 2 / values, rtol=1e-6)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        np.testing.assert_allclose(pool.map_async(surface, values).get(PATIENCE), 2 / values,
                                   rtol=1e-6)


def test_a_field_in_single_precision_is_set_at_any_datum():
    simulation = septa.Simulation({
        "precision": "single",
        "grid": {"cells": [32, 4], "size": [2 * np.pi, 1], "periodic": ["x", "y"]},
        "flow": {"model": "navier-stokes", "viscosity": 0},
        "scalars": {"T": {"diffusivity": 1}},
        "time": {"end": 1}})
    wave = 0.01 * np.sin((np.arange(32) + 0.5) * np.pi / 16) * np.ones((4, 1))
    simulation["T"] = 1e5 + wave
    simulation.advance(to=0.5)
    simulation.set("scalars.T.diffusivity", 2)
    simulation.advance(to=1)

    np.testing.assert_allclose(simulation["T"] - 1e5, wave * np.exp(-1.5), atol=2e-5)
