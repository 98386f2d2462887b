"""final.h5, history.csv, summary.json and case.yaml."""

import h5py
import numpy as np
import pytest

from harness import DEVICE, contents
from numbered_cells import MASK, SHAPES, number_at, numbered_case

COOLING_ROD = """
    grid: {cells: [9], size: [1]}
    scalars:
      T: {conductivity: 0.1, initial: 1, boundaries: {xmin: {value: 0}}}
    time: {end: 1, step: 0.125}
    output: {probes: {tip: [1]}}
"""


@pytest.mark.parametrize("cells", SHAPES)
def test_final_h5_has_every_value_in_its_own_cell(septa, cells):
    results = septa.run(numbered_case(cells))

    indices = np.indices(cells[::-1])[::-1]
    assert results["T"].shape == cells[::-1]
    np.testing.assert_array_equal(results["T"], number_at(*indices))
    axes = "xyz"[:len(cells)]
    for axis, count in zip(axes, cells):
        np.testing.assert_allclose(results[axis], np.arange(count) + 0.5, rtol=1e-15)
        np.testing.assert_allclose(results[f"{axis}_faces"], np.arange(count + 1), rtol=1e-15)
    with h5py.File(results.folder / "final.h5") as file:
        assert set(file) == {"T", *axes, *(f"{axis}_faces" for axis in axes)}
        assert dict(file.attrs) == {"format_version": 1, "time": 1, "steps": 2}


def test_masked_cells_are_nan_and_do_not_count(septa):
    results = septa.run(numbered_case((3, 5, 7)), MASK, "scalars.T.initial=x*y*z")

    k, j, i = np.indices((7, 5, 3)) + 0.5
    expected = i * j * k
    expected[3, 2, 1] = np.nan
    np.testing.assert_allclose(results["T"], expected, rtol=1e-14)
    assert results.summary["fields"]["T"] == pytest.approx(
        {"min": 0.125, "max": 2.5 * 4.5 * 6.5, "mean": np.nanmean(expected)}, rel=1e-13)


def test_stretched_faces_follow_their_formulas(septa):
    results = septa.run(numbered_case((3, 5)), "grid.origin=[-2, 1]",
                        "grid.stretch={x: {ratio: 2}, y: {tanh: 1.5}}")

    np.testing.assert_allclose(results["x_faces"], -2 + 3 * np.array([0, 1, 3, 7]) / 7)
    share = (1 + np.tanh(1.5 * np.linspace(-1, 1, 6)) / np.tanh(1.5)) / 2
    np.testing.assert_allclose(results["y_faces"], 1 + 5 * share)


def test_the_history_starts_with_the_initial_state_and_ends_with_the_summary(septa):
    results = septa.run(COOLING_ROD)

    history, summary = results.history, results.summary
    assert list(history)[:3] == ["step", "time", "tip.T"]
    np.testing.assert_array_equal(history["step"], np.arange(9))
    np.testing.assert_array_equal(history["time"], np.arange(9) / 8)
    assert history["tip.T"][0] == pytest.approx(1, rel=1e-15)
    assert history["tip.T"][-1] == summary["probes"]["tip"]["T"] < 1
    assert history["boundary_flux.T.xmin"][-1] == summary["boundary_flux"]["T"]["xmin"] < 0
    assert history["balance.T"][-1] == summary["balance"]["T"]
    assert summary["fields"]["T"]["max"] == results["T"].max()  # to the last bit


def test_the_summary_describes_the_run(septa):
    summary = septa.run(COOLING_ROD, "time.scheme=implicit", "solver.method=cg",
                        "solver.preconditioner=jacobi").summary

    expected = {"status": "finished", "device": DEVICE, "ranks": 1,
                "cells": 9, "steps": 8, "time": 1}
    assert {key: summary[key] for key in expected} == expected
    solve = summary["solves"]["T"]
    assert (solve["method"], solve["preconditioner"]) == ("cg", "jacobi")
    assert 1 <= solve["iterations"] <= 10  # CG is exact after as many iterations as unknowns
    assert solve["residual"] <= 1e-8
    assert summary["bytes_per_cell"] == pytest.approx(summary["peak_bytes"] / 9)
    assert summary["bytes_per_cell"] >= 8
    seconds = summary["seconds"]
    parts = [seconds["setup"], seconds["stepping"], seconds["output"]]
    assert min(parts) > 0 and sum(parts) <= seconds["total"]


def test_a_steady_run_has_one_row_and_one_frame(septa):
    results = septa.run("""
        grid: {cells: [4], size: [1]}
        scalars: {T: {conductivity: 1, boundaries: {xmax: {value: 5}}}}
        output: {probes: {left: [0]}}
    """)

    assert results.history["left.T"] == pytest.approx([5])
    assert len(results.frames()) == 1


def test_case_yaml_runs_again_to_the_same_bits_from_another_folder(septa):
    case = septa.write("mes données/plate.yaml", """
        parameters: {k: 1/3}
        grid: {cells: [7, 5], size: [1, k], stretch: {x: {tanh: 1.1}}}
        scalars:
          T:
            conductivity: {file: k.txt, scale: k}
            initial: noise(4)
            source: {series: [[0, 0], [0.01, 1/7]]}
            boundaries: {xmin: {transfer: 2, ambient: sin(t)}}
        time: {end: 1}
        output:
          every: 0.01
          probes: {a: [0.3, 0.1]}
          lines: {b: {from: [0, 0], to: [1, k], points: 5}}
    """)
    septa.write_numbers("mes données/k.txt", np.random.default_rng(1).uniform(1, 9, 35))
    first = septa.run(case.relative_to(septa.folder), "time.end=0.03", "parameters.k=0.7")

    second = septa.run(first.folder / "case.yaml", output="again")

    files = [contents(results.folder) for results in (first, second)]
    for each in files:
        del each["summary.json"], each["report.html"], each["checkpoint.h5"]  # wall times
        del each[".septa-files"]  # the order of writing
    assert first.summary["time"] == 0.03
    assert files[0] == files[1]
