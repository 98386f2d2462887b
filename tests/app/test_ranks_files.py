"""Under mpirun, the files and messages are those of one rank."""

import os
import re

import numpy as np
import pytest

from harness import contents
from numbered_cells import MASK, number_at, numbered_case
from report_page import Page, shares_of
from resuming import (FIXTURES, MODELS, PLATE, assert_close_fields, assert_same_results,
                      assert_sound, entries)
from vtk_frames import read_frame

RESUME = ["--resume"]


@pytest.mark.parametrize("cells, ranks", [((3, 5, 7), 3), ((5, 4, 4), 4), ((9, 3), 2), ((7,), 3)])
def test_every_value_is_in_its_own_cell(septa, cells, ranks):
    settings = (MASK, "output.slices={low: {z: 0.5}, side: {x: 2.5}}") if len(cells) == 3 else ()
    alone = septa.run(numbered_case(cells), *settings, output="alone")

    results = septa.run(numbered_case(cells), *settings, ranks=ranks)

    assert results.summary["ranks"] == ranks
    for series in ["fields", "slices/low", "slices/side"][:1 + len(settings)]:
        assert [time for time, _ in results.frames(series)] == [0, 1]
        for (_, joined), (_, single) in zip(results.frames(series), alone.frames(series)):
            assert joined.suffix == ".pvtr"
            centres, arrays = read_frame(joined)
            np.testing.assert_array_equal(centres, read_frame(single)[0])
            expected = np.where(arrays.get("mask", 1), number_at(*centres.T), np.nan)
            np.testing.assert_array_equal(arrays["T"], expected)
    np.testing.assert_array_equal(results["T"], alone["T"])
    assert contents(results.folder / "pictures") == contents(alone.folder / "pictures")
    assert Page(results.folder).figures.keys() == Page(alone.folder).figures.keys()
    stored, single = (entries(run.folder / "checkpoint.h5") for run in (results, alone))
    assert stored["scalars/T/values"][1] == single["scalars/T/values"][1]  # the checksum

    again = septa.run(numbered_case(cells), *settings, flags=["--overwrite"])
    assert set(contents(again.folder)) == set(contents(alone.folder))


def test_a_picture_of_a_long_grid_is_drawn_from_fewer_cells(septa):
    case = """
        grid: {cells: [4099, 5], size: [1, 1]}
        scalars: {T: {conductivity: 0, initial: x}}
        time: {end: 1, step: 1}
    """
    row = shares_of(Page(septa.run(case, ranks=3).folder).figures["T"].plane)[3]

    np.testing.assert_allclose(row, np.linspace(0, 1, row.size), atol=0.01)


def test_a_long_path_is_no_trouble(septa):
    results = septa.run(PLATE, output=f"{'a' * 200}/{'b' * 200}", ranks=2)

    assert results.summary["status"] == "finished"


def test_each_message_comes_once(septa):
    stderr = septa.run(PLATE, ranks=3).stderr

    for words in ("plate: 16 x 20", "with 3 ranks", "Finished", "Results are in", "step 1 "):
        assert stderr.count(words) == 1, words


def test_without_a_launcher_mpi_is_not_started(septa, monkeypatch):
    monkeypatch.setenv("OMPI_MCA_pml", "none-such")  # which would fail its start

    assert septa.run(PLATE).summary["ranks"] == 1


def test_ranks_share_the_cores_unless_told_otherwise(septa, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    case = numbered_case((4, 4))

    shared = septa.run(case, ranks=2).summary["threads"]
    chosen = septa.run(case, ranks=2, flags=["--threads", "3", "--overwrite"]).summary["threads"]

    assert (shared, chosen) == (max(len(os.sched_getaffinity(0)) // 2, 1), 3)


def test_the_other_commands_answer_once(septa):
    assert septa.call("--version", ranks=2).stdout == septa.call("--version").stdout
    assert septa.call("new", "theis", ranks=2).stdout == septa.call("new", "theis").stdout
    assert septa.call("check", PLATE, ranks=2).stdout.count("The case is valid") == 1
    verified = septa.call("verify", "layered-wall", "--device", "cpu", ranks=2)
    assert verified.stderr.count("one rank") == 1
    assert len(re.findall("^error:", septa.call("walk", ranks=2, status=2).stderr, re.M)) == 1


@pytest.mark.parametrize("model", MODELS)
def test_a_checkpoint_resumes_on_any_number_of_ranks(septa, model):
    case = (FIXTURES / f"{model}.yaml", "solver.tolerance=1e-11")
    whole = septa.run(*case, "time.max_steps=20", output="whole")

    for ranks, steps in [(2, 7), (3, 14), (None, 20)]:
        results = septa.run(*case, f"time.max_steps={steps}", flags=RESUME, ranks=ranks)
        assert results.summary["ranks"] == (ranks or 1)
        assert_sound(results.folder / "checkpoint.h5")

    assert_close_fields(results, whole, 1e-6)
    np.testing.assert_array_equal(results.history["step"], np.arange(21))
    np.testing.assert_allclose([time for time, _ in results.frames()],
                               [time for time, _ in whole.frames()], rtol=1e-6)
    if (whole.folder / "profiles").exists():
        for name, values in whole.table("profiles/mean.csv").items():
            np.testing.assert_allclose(results.table("profiles/mean.csv")[name], values, atol=1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_on_the_same_ranks_a_restart_changes_no_bit(septa, model):
    case = FIXTURES / f"{model}.yaml"
    whole = septa.run(case, "time.max_steps=20", output="whole", ranks=2)

    septa.run(case, "time.max_steps=10", ranks=2)

    assert_same_results(septa.run(case, "time.max_steps=20", flags=RESUME, ranks=2), whole)
