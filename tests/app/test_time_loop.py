"""When frames are written, when a run ends, and what it shows meanwhile."""

import os
import pty
import re

import numpy as np
import pytest

ROD = """
    grid: {cells: [4], size: [1]}
    scalars:
      T: {conductivity: 0.01, boundaries: {xmin: {value: 1}}}
    time: {end: 1, step: 0.01}
"""


def frame_times(results):
    return [time for time, _ in results.frames()]


def test_a_frame_every_tenth_to_100_gives_1001_frames_and_no_sliver(septa):
    results = septa.run(ROD, "time.end=100", "output.every=0.1")

    assert frame_times(results) == [k * 0.1 for k in range(1001)]
    assert sorted((results.folder / "fields").iterdir()) == [path for _, path in results.frames()]
    assert results.summary["steps"] == 10000
    np.testing.assert_allclose(np.diff(results.history["time"]), 0.01, rtol=1e-9)


def test_listed_times_merge_with_the_regular_ones(septa):
    results = septa.run(ROD, "time.end=0.45", "output={every: 0.1, times: [0.05, 0.3, 0.45]}")

    assert frame_times(results) == [0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.45]
    assert results.summary["steps"] == 45


def test_a_breakpoint_within_rounding_of_a_frame_leaves_no_sliver(septa):
    results = septa.run(ROD, "output.every=0.1", "scalars.T.source={series: [[0.3, 0], [0.7, 1]]}")

    assert len(results.frames()) == 11
    np.testing.assert_allclose(np.diff(results.history["time"]), 0.01, rtol=1e-9)


def test_adaptive_steps_land_on_the_frames(septa):
    results = septa.run(ROD, "time={end: 50}", "output.times=[1e-3, 1, 20]")

    assert frame_times(results) == [0, 1e-3, 1, 20, 50]
    assert set(frame_times(results)) <= set(results.history["time"])


@pytest.mark.parametrize("steps, frames", [(7, [0, 0.05, 0.07]), (5, [0, 0.05])])
def test_max_steps_ends_the_run_and_writes_its_state_once(septa, steps, frames):
    results = septa.run(ROD, f"time.max_steps={steps}", "output.every=0.05")

    assert (results.summary["ended_by"], results.summary["steps"]) == ("max_steps", steps)
    assert frame_times(results) == pytest.approx(frames)
    assert results["T"].shape == (4,)


def test_a_run_stops_when_it_is_steady(septa):
    results = septa.run(ROD, "scalars.T.boundaries.xmax={value: 3}",
                        "time={end: 1e6, steady: 1e-6}")

    assert (results.summary["status"], results.summary["ended_by"]) == ("finished", "steady")
    assert frame_times(results)[-1] == results.summary["time"] < 1e6
    np.testing.assert_allclose(results["T"], 1 + 2 * results["x"], atol=1e-5)


def test_a_run_that_ends_before_it_is_steady_says_so(septa):
    results = septa.run(ROD, "time.steady=1e-6", flags=["--quiet"])

    assert results.summary["ended_by"] == "end"
    assert "not steady" in results.stderr


def read_until_closed(terminal):
    shown = b""
    try:
        while chunk := os.read(terminal, 4096):
            shown += chunk
    except OSError:  # how Linux reports that the other end has closed
        pass
    return shown.decode()


def test_a_terminal_gets_a_bar_with_the_time_left(septa):
    ours, theirs = pty.openpty()
    with septa.start(ROD, stderr=theirs, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(theirs)
        shown = read_until_closed(ours)
    os.close(ours)

    assert process.returncode == 0
    assert re.search(r"\r\[[#-]+\] +1% +step 1 .* left\x1b\[K", shown)
    assert "\r\x1b[KFinished at t = 1 after 100 steps" in shown


def test_a_log_gets_the_plan_a_few_plain_lines_and_the_place_of_the_results(septa):
    process = septa.call(*septa.run_arguments(ROD))

    lines = process.stderr.split("\n")[:-1]
    assert process.stdout == ""
    assert all(line.isprintable() for line in lines)
    assert lines[0] == "input: 4 cells, to t = 1"
    assert re.search(r"\bT\b", lines[1])
    assert 1 <= sum(line.endswith(" left") for line in lines) < 10
    assert lines[-1].startswith("Results are in out")


def test_quiet_prints_nothing(septa):
    assert septa.run(ROD, flags=["--quiet"]).stderr == ""
