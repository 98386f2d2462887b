"""septa.run and septa.open, beside the command line."""

import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import septa
from harness import CHECKOUT, DEVICE, PATIENCE, Results, Septa
from vtk_frames import read_frame

CASES = CHECKOUT / "inputs/cases"
SMALL = {
    "aquifer": {},
    "kirchhoff": {"grid.cells": [12, 10]},
    "heated-cavity": {"grid.cells": [12, 12], "time.end": 0.01, "output.every": 0.003},
    "regional-aquifer": {"parameters.n": 30, "particles.capture.count": 5,
                         "flow.exchanges[0].where": "layer == 1 && abs(y - 1200) < 100"},
    "chip-cooling": {"grid.cells": [20, 16, 20], "grid.stretch": None, "flow": None,
                     "scalars.T.fluid_capacity": None},
    "ogata-banks": {"grid.cells": [40], "output.fields": ["C", "velocity"]},
}


def wall(conductivity=1, **more):
    return {"grid": {"cells": [5, 3], "size": [5, 1]}, "output": {"probes": {"a": [2, 0.5]}},
            "scalars": {"T": {"conductivity": conductivity,
                              "boundaries": {"xmin": {"value": 1}, "xmax": {"value": 0}}}}, **more}


def results_in(summary):
    return {key: value for key, value in summary.items()
            if key not in ("seconds", "solves", "peak_bytes", "bytes_per_cell", "threads")}


@pytest.mark.parametrize("name", SMALL)
def test_python_gives_the_bits_of_the_command_line(name, tmp_path, monkeypatch):
    case, changes = CASES / f"{name}.yaml", SMALL[name]
    written = Septa(tmp_path).run(case, *(f"{key}={json.dumps(changes[key])}" for key in changes))
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")

    in_memory = septa.run(case, device=DEVICE, set=changes)

    assert os.listdir() == []
    opened = septa.open(written.folder)
    for result in (in_memory, opened, septa.run(case, tmp_path / "own", DEVICE, changes)):
        assert results_in(result.summary) == results_in(written.summary)
        assert list(result.history) == list(written.history)
        for column, values in written.history.items():
            np.testing.assert_array_equal(result.history[column], values)
        for field in [*written.summary["fields"], "x", "x_faces"]:
            np.testing.assert_array_equal(result.fields[field], written[field])
        xr.testing.assert_identical(result.fields, opened.fields)
        for own, tables in [(result.lines, opened.lines), (result.particles, opened.particles)]:
            assert own.keys() == tables.keys()
            for key in tables:
                pd.testing.assert_frame_equal(own[key], tables[key])


K = np.arange(1.0, 16).reshape(3, 5)
ROWS = np.tile(K[0], (3, 1))


@pytest.mark.parametrize("array", [
    ROWS, np.asfortranarray(ROWS), ROWS.astype(">f4"), ROWS.astype(np.int8), ROWS.ravel(),
    np.repeat(ROWS, 2, axis=1)[:, ::2], ROWS[:, ::-1].copy()[:, ::-1],
    np.broadcast_to(K[0], (3, 5)), xr.DataArray(ROWS.T, dims=["x", "y"]),
    np.ma.masked_less(ROWS, 0)])
def test_an_array_is_a_field_value_in_any_memory_order(array):
    flux = septa.run(wall(array), device=DEVICE).summary["boundary_flux"]["T"]["xmin"]
    assert flux == pytest.approx(1 / np.sum(1 / K[0]), rel=1e-7)


def test_a_raster_that_lists_north_first_is_not_mirrored():
    x, y = np.array([0.5, 1.5]), np.array([2.5, 1.5, 0.5])
    raster = xr.DataArray(np.outer(y, x), coords={"y": y, "x": x})
    case = {"grid": {"cells": [2, 3], "size": [2, 3]}, "time": {"end": 1},
            "scalars": {"T": {"initial": raster}}}
    found = septa.Simulation(case, DEVICE).fields["T"]
    np.testing.assert_allclose(found, found.y * found.x)


def test_arrays_serve_as_lists_sides_and_times():
    case = wall(time={"end": np.float32(2)})
    case["grid"] = {"cells": np.array([5, 3]), "size": np.array([5.0, 1.0])}
    case["output"]["probes"]["a"] = np.array([0, 0.5])
    case["scalars"]["T"].update(conductivity=0, boundaries={},
                                source={"file": np.stack([K, 3 * K]), "times": np.array([0, 2])})
    np.testing.assert_allclose(septa.run(case, device=DEVICE).fields["T"], 4 * K, rtol=1e-6)

    side = septa.run(wall(), device=DEVICE, set={"scalars.T.boundaries.xmin": {"flux": K[:, 0]}})
    assert side.summary["boundary_flux"]["T"]["xmin"] == pytest.approx(K[:, 0].mean())


def test_a_written_run_keeps_its_arrays_and_runs_again(tmp_path):
    first = septa.run(wall(K), tmp_path / "first", DEVICE)
    again = Septa(tmp_path).run(tmp_path / "first/case.yaml")
    np.testing.assert_array_equal(again["T"], first.fields["T"])

    with pytest.raises(septa.Error, match="--overwrite"):
        septa.run(wall(2 * K), tmp_path / "first", DEVICE)
    second = septa.run(wall(2 * K), tmp_path / "first", DEVICE, overwrite=True)
    assert second.history["boundary_flux.T.xmin"][0] == pytest.approx(
        2 * first.history["boundary_flux.T.xmin"][0])
    with pytest.raises(septa.Error, match="has the shape"):
        septa.run(wall(K.T), tmp_path / "faulty", DEVICE)
    assert not (tmp_path / "faulty").exists()


def test_the_frames_of_a_later_run_do_not_pass_for_those_of_an_earlier(tmp_path):
    first = septa.run(wall(K), tmp_path / "run", DEVICE)
    frames = septa.open(tmp_path / "run").frames
    second = septa.run(wall(2 * K), tmp_path / "run", DEVICE, overwrite=True)
    for read in (lambda: first.frames, lambda: frames["T_conductivity"].values):
        with pytest.raises(septa.Error, match="replaced or removed"):
            read()
    np.testing.assert_array_equal(second.frames["T_conductivity"][0], 2 * K)


def test_statistics_are_the_same_in_memory_and_in_files(tmp_path):
    case = {"grid": {"cells": [12, 8], "size": [3, 2], "periodic": ["x"],
                     "solids": {"rib": "abs(x - 1) < 0.3 && y < 0.45"}},
            "flow": {"model": "navier-stokes", "viscosity": 0.05, "force": ["cos(9*t)", 0]},
            "time": {"end": 3},
            "output": {"means": {}, "spectra": {"s": {}}, "integrals": {"flow": "u"}, "every": 1}}

    live, written = (septa.run(case, output, DEVICE) for output in (None, tmp_path))

    assert results_in(live.summary) == results_in(written.summary)
    assert {"force_statistics", "integrals"} <= set(live.summary)
    pd.testing.assert_frame_equal(live.spectra["s"], written.spectra["s"])
    xr.testing.assert_equal(live.fields.u_variance, written.fields.u_variance)
    np.testing.assert_array_equal(written.frames.u_mean[-1], live.fields.u_mean)


def test_a_written_run_outlives_its_tables_of_cells(tmp_path):
    table = tmp_path / "pumps.csv"
    table.write_text("x,rate\n0.9,-3\n")
    case = {"grid": {"cells": [4], "size": [1]},
            "flow": {"model": "darcy", "permeability": 1, "boundaries": {"xmin": {"pressure": 0}},
                     "exchanges": [{"name": "pumps", "cells": table}]}}
    septa.run(case, tmp_path / "first", DEVICE)
    table.unlink()
    again = septa.run(tmp_path / "first/case.yaml", device=DEVICE)
    assert again.summary["boundary_flux"]["flow"]["xmin"] == pytest.approx(3)


@pytest.mark.parametrize("ranks", [None, 2])
def test_frames_are_read_when_they_are_used(tmp_path, ranks):
    case = json.dumps({
        "grid": {"cells": [8, 6], "size": [1, 2], "stretch": {"y": {"ratio": 1.2}}},
        "flow": {"model": "prescribed", "velocity": [1, 0]},
        "scalars": {"c & d": {"conductivity": 1, "initial": "x*y",
                              "boundaries": {"xmin": {"value": 0}}}},
        "time": {"end": 0.03}, "output": {"every": 0.01}})
    written = Septa(tmp_path).run(case, ranks=ranks)
    result = septa.open(written.folder)
    frames = result.frames

    np.testing.assert_array_equal(frames.time, [time for time, _ in written.frames()])
    np.testing.assert_array_equal(frames.y, written["y"])
    np.testing.assert_array_equal(frames["c & d"][-1], written["c & d"])
    np.testing.assert_allclose(frames["c & d"].sel(time=0), frames.y * frames.x)
    assert frames.velocity.dims == ("time", "y", "x", "component")
    if ranks is None:
        by_vtk = read_frame(written.frames()[1][1])[1]["c & d"].reshape(6, 8)
        np.testing.assert_array_equal(frames["c & d"][1:3, 2, ::2].values[0], by_vtk[2, ::2])
    written.frames()[2][1].unlink()
    assert frames["c & d"][1].values.shape == (6, 8)
    with pytest.raises(septa.Error, match="cannot be read from the frame"):
        frames["c & d"][2].values


@pytest.mark.parametrize("ranks", [None, 2])
def test_frames_of_layers_have_their_elevations(tmp_path, ranks):
    case = json.dumps({
        "grid": {"cells": [8, 6, 2], "size": [8, 3], "layers": {"top": "9 + x", "bottoms": [5, 1]}},
        "flow": {"model": "darcy", "permeability": 1, "storage": 1, "initial": "z + y"},
        "time": {"end": 0.02}, "output": {"every": 0.01}})
    written = Septa(tmp_path).run(case, ranks=ranks)
    result = septa.open(written.folder)
    fields = result.fields

    np.testing.assert_allclose(fields.elevation[:, 0], [np.full(8, 3), 7 + fields.x / 2])
    np.testing.assert_allclose(result.frames.p[0] - fields.elevation - fields.y,
                               np.zeros((2, 6, 8)), atol=1e-12)
    np.testing.assert_array_equal(result.frames.p[-1], fields.p)
    (written.folder / "final.h5").unlink()
    frames = septa.open(written.folder).frames
    np.testing.assert_array_equal(frames.p[-1], fields.p)
    for axis, faces in [("x", np.arange(9)), ("y", np.arange(7) / 2)]:
        np.testing.assert_allclose(frames[axis + "_faces"], faces)


def test_a_failure_has_the_message_and_the_status_of_the_command_line(tmp_path):
    program = Septa(tmp_path)
    for status, conductivity, more in [(2, -1, ""), (3, "1 + x*y", "solver: {max_iterations: 1}")]:
        case = program.write("case.yaml", json.dumps(wall(conductivity))[:-1] + f", {more}}}")
        changes = {"grid.cells": [40, 40]}
        printed = program.call(*program.run_arguments(case, "grid.cells=[40,40]"), "--quiet",
                               status=status).stderr
        for output in (None, tmp_path / f"own{status}"):
            with pytest.raises(septa.Error) as raised:
                septa.run(case, output, DEVICE, changes)
            assert f"error: {raised.value}\n" in printed and raised.value.status == status
    assert Results(tmp_path / "own3").summary["status"] == "failed"


LOOP = {}
LOOP["grid"] = LOOP


@pytest.mark.parametrize("arguments, words", [
    ((wall(K.T),), r"scalars.T.conductivity.*\[5, 3\]"),
    ((wall(np.where(K == 7, np.nan, K)),), "scalars.T.conductivity"),
    ((wall(np.ma.masked_equal(K, 7)),), "scalars.T.conductivity"),
    ((wall(np.empty((0, 5))),), "scalars.T.conductivity"),
    ((wall(np.ones((2,) * 6)),), "scalars.T.conductivity"),
    ((wall(K * 1j),), "must hold real numbers"),
    ((wall(float("nan")),), "scalars.T.conductivity"),
    ((wall(10**400),), "scalars.T.conductivity"),
    ((wall(print),), "of type builtin_function"),
    ((wall("\0\ud800"),), "scalars.T.conductivity|not valid YAML"),
    ((wall(grid={"cells": [10**6] * 3, "size": [1] * 3}, output={}),), "GB"),
    ((LOOP,), "nested"),
    (({},), "grid"),
    ((3,), "must be a path or a dict"),
    (("no such case.yaml",), "no such case.yaml"),
    ((wall(), 3), "output is 3"),
    ((wall(), None, "tpu"), "device is 'tpu'"),
    ((wall(), None, DEVICE, ["a=1"]), "must be a dict"),
    ((wall(), None, DEVICE, {"parameters.k": 1}), "neither has nor uses"),
])
def test_bad_input_raises_an_error_that_names_it(arguments, words):
    with pytest.raises(septa.Error, match=words):
        septa.run(*arguments)


def test_results_and_errors_can_go_to_another_process(tmp_path):
    result = pickle.loads(pickle.dumps(septa.run(wall(), device=DEVICE)))
    assert result.history["a.T"][0] == pytest.approx(0.6)
    assert repr(result) == "<septa.Result case: finished>\n  T: from 0.1 to 0.9"
    assert pickle.loads(pickle.dumps(septa.Error("full", 4))).status == 4
    with pytest.raises(septa.Error, match="holds no results"):
        septa.open(tmp_path)


def test_the_package_is_the_command_too_and_loads_its_module_late():
    def python(*arguments):
        return subprocess.run([sys.executable, *arguments], capture_output=True, text=True,
                              check=True, timeout=PATIENCE).stdout

    assert python("-m", "septa", "--version") == f"septa {septa.__version__}\n"
    code = "import septa, sys; septa.open; print('septa._core' in sys.modules)"
    assert python("-c", code) == "False\n"
    # The audit hook sees each import as it begins.
    code = ("import septa, sys; sys.addaudithook(lambda event, what: event == 'import' and "
            "what[0] == 'septa._core' and print('numpy' in sys.modules)); septa.run")
    assert set(python("-c", code).split()) == {"True"}
