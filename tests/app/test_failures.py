"""Runs that cannot end well keep what they have, and no run harms another's results."""

import re
import resource
import signal
import subprocess
import time

import numpy as np
import pytest

from harness import PATIENCE, Results, contents
from report_page import Page

PLATE = """
    grid: {cells: [24, 20], size: [1, 1]}
    scalars:
      heat:
        conductivity: exp(2*noise(1))
        boundaries: {xmin: {value: 1}, ymax: {value: 0}}
"""
TEN_STEPS = ("time={end: 1, step: 0.1}", "output.every=0.1")
TOO_FEW_ITERATIONS = "solver={method: cg, preconditioner: jacobi, max_iterations: 3}"


def assert_failed_cleanly(results):
    assert results.summary["status"] == "failed"
    assert results.summary["message"] in results.stderr
    assert results.summary["message"] in Page(results.folder).text
    assert not (results.folder / "final.h5").exists()


def test_a_steady_solve_that_does_not_converge_names_its_field(septa):
    results = septa.run(PLATE, TOO_FEW_ITERATIONS, status=3)

    assert_failed_cleanly(results)
    assert re.search(r"\bheat\b", results.summary["message"])
    assert results.frames() == []


def test_a_step_that_does_not_converge_names_field_and_step(septa):
    results = septa.run(PLATE, *TEN_STEPS, "time.scheme=implicit", TOO_FEW_ITERATIONS, status=3)

    assert_failed_cleanly(results)
    assert re.search(r"\bheat\b", results.summary["message"])
    assert re.search(r"\bstep 1\b", results.summary["message"])


@pytest.mark.parametrize("scheme", ["implicit", "adi"])
def test_a_field_that_stops_being_finite_ends_the_run_and_keeps_earlier_frames(septa, scheme):
    # In the fourth step the source would raise the temperature beyond the largest number.
    results = septa.run(PLATE, *TEN_STEPS, f"time.scheme={scheme}", "scalars.heat.capacity=1e-10",
                        "scalars.heat.conductivity=1e-10",
                        "scalars.heat.source=1e308*(t > 0.3)",
                        status=3)

    assert_failed_cleanly(results)
    assert re.search(r"\bheat\b", results.summary["message"])
    assert re.search(r"\bstep 4\b", results.summary["message"])
    np.testing.assert_array_equal(results.history["step"], [0, 1, 2, 3])
    assert [path.exists() for _, path in results.frames()] == [True] * 4


def test_results_are_replaced_only_on_request_and_other_files_stay(septa):
    folder = septa.run(PLATE, *TEN_STEPS).folder
    (folder / "fields/notes.txt").write_text("mine")
    before = contents(folder)

    assert "--overwrite" in septa.run(PLATE, status=2).stderr
    assert contents(folder) == before

    septa.run(PLATE, flags=["--overwrite"])
    assert set(contents(folder / "fields")) == {"000000.vtr", "notes.txt"}


def test_earlier_results_can_be_moved_aside(septa):
    before = contents(septa.run(PLATE, *TEN_STEPS).folder)

    results = septa.run(PLATE, flags=["--keep-earlier"])

    moved = contents(results.folder / "earlier-1")
    assert {**moved, ".septa-files": b""} == {**before, ".septa-files": b""}
    assert len(results.frames()) == 1


def test_the_users_own_case_yaml_is_never_overwritten(septa):
    case = septa.write("case.yaml", PLATE)
    before = case.read_bytes()

    assert "case.yaml" in septa.run(case, output=".", flags=["--overwrite"], status=2).stderr
    assert case.read_bytes() == before


@pytest.fixture
def long_run(septa):
    """A run that is well under way, and far from its end."""
    process = septa.start(PLATE, "time={end: 1e3, step: 1e-4}", "output.every=0.02",
                          stderr=subprocess.DEVNULL)
    deadline = time.monotonic() + PATIENCE
    try:
        while not (septa.folder / "out/fields/000002.vtr").exists():
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_with_its_files_in_order(septa, long_run, stop):
    long_run.send_signal(stop)

    assert long_run.wait(PATIENCE) == 128 + stop
    results = Results(septa.folder / "out")
    steps = results.summary["steps"]
    assert results.summary["status"] == "interrupted"
    np.testing.assert_array_equal(results.history["step"], np.arange(steps + 1))
    assert [path.exists() for _, path in results.frames()] == [True] * (1 + steps // 200)
    page = Page(results.folder)
    assert stop.name in page.text and "heat" in page.figures


def test_a_killed_run_leaves_a_valid_collection_and_a_free_folder(septa, long_run):
    long_run.kill()
    long_run.wait()

    frames = Results(septa.folder / "out").frames()
    assert len(frames) >= 2 and all(path.exists() for _, path in frames)
    again = septa.run(PLATE, flags=["--overwrite"])
    assert set(contents(again.folder / "fields")) == {"000000.vtr"}


def test_two_runs_cannot_share_a_folder(septa, long_run):
    for flag in ("--overwrite", "--resume"):
        assert "another run" in septa.run(PLATE, flags=[flag], status=2).stderr
    assert (septa.folder / "out/fields/000002.vtr").exists()


# Each case makes one file outgrow a limit on file size, which fails a write as a full disk does.
@pytest.mark.parametrize("file, overrides", [
    ("fields/000000.vtr", ["grid.cells=[64, 64]", *TEN_STEPS]),
    ("final.h5", ["grid.cells=[64, 64]", "output.fields=[]"]),
    ("history.csv", ["time={end: 1, step: 1e-3}"]),
    ("lines/long.csv", ["output.lines={long: {from: [0, 0], to: [1, 1], points: 2000}}"]),
    ("report.html", []),
    ("checkpoint.h5", TEN_STEPS),
])
def test_a_full_disk_gives_status_4_and_no_broken_file(septa, file, overrides):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    results = septa.run(PLATE, *overrides, status=4, preexec_fn=limit_file_size)

    assert results.summary["status"] == "failed"
    assert f"cannot write out/{file}" in results.stderr
    assert not list(results.folder.rglob("*.part"))
    assert (results.folder / "history.csv").read_text()[-1:] in ("", "\n")
