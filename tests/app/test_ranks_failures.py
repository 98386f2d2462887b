"""What goes wrong on one rank ends all of them, with one message and the right status."""

import os
import re
import resource
import signal
import subprocess

import numpy as np
import pytest

from harness import PATIENCE, Results, contents, launcher
from resuming import ENDLESS, PLATE, assert_same_results, assert_sound, steps_in, wait_until

RANKS = 3


def the_error(stderr):
    (message,) = re.findall("^error: (.*)", stderr, re.M)
    return message


@pytest.mark.parametrize("change, named", [
    ("grid.cells=[16,-1]", "grid.cells"),  # on every rank
    ("scalars.T.capacity=1 - 2*(x > 0.9)*(y > 0.9)", "capacity"),  # on the last alone
    ("grid.cells=[3,3]", "ranks"),
])
def test_bad_input_gives_status_2_and_writes_nothing(septa, change, named):
    results = septa.run(PLATE, change, ranks=RANKS, status=2)

    assert named in the_error(results.stderr)
    assert not results.folder.exists()


def test_earlier_results_are_refused_as_on_one_rank(septa):
    before = contents(septa.run(PLATE).folder)

    results = septa.run(PLATE, ranks=RANKS, status=2)

    assert "--overwrite" in the_error(results.stderr)
    assert contents(results.folder) == before


@pytest.mark.parametrize("source", ["sqrt(-(t > 0.01)*(x > 0.9)*(y > 0.9))",  # when it is sampled
                                    "1e308*(t > 0.01)*(x > 0.9)*(y > 0.9)"])  # in the field
def test_nan_on_one_rank_gives_status_3_and_a_summary(septa, source):
    results = septa.run(PLATE, f"scalars.T.source={source}", "scalars.T.capacity=1e-10",
                        "scalars.T.conductivity=1e-10", "time.step=0.001", ranks=RANKS, status=3)

    assert (results.summary["status"], results.summary["ranks"]) == ("failed", RANKS)
    assert results.summary["message"] == the_error(results.stderr)
    assert results.summary["steps"] == 10 and "step 11" in results.summary["message"]


@pytest.fixture
def start(septa):
    """Starts an endless run, and returns its launcher and the ranks' process numbers."""
    started = []

    def start_run(*overrides):
        note_number = ["sh", "-c", 'echo $$ > pid$OMPI_COMM_WORLD_RANK; exec "$@"', "sh"]
        arguments = septa.run_arguments(PLATE, *ENDLESS, *overrides)
        process = subprocess.Popen([*launcher(RANKS), *note_number, septa.program, *arguments],
                                   cwd=septa.folder, stderr=subprocess.PIPE, text=True)
        started.append(process)
        wait_until((septa.folder / "out/checkpoint.h5").exists, process)
        return process, [int((septa.folder / f"pid{rank}").read_text()) for rank in range(RANKS)]

    yield start_run
    for process in started:
        process.terminate()
        process.communicate()


@pytest.mark.parametrize("rank, fields, limit", [
    (0, "[T]", 12000), (2, "[T]", 12000),  # a piece of a frame
    (0, "[]", 12000), (2, "[]", 12000),  # a checkpoint, which all write together
    (2, "[]", 45000),  # the same, but within this rank's share of the field
])
def test_a_full_disk_on_one_rank_gives_status_4(septa, start, monkeypatch, rank, fields, limit):
    monkeypatch.setenv("OMPI_MCA_io_ompio_num_aggregators", str(RANKS))  # or one writes for all
    settings = ("grid.cells=[64,96]", "time.scheme=adi", "time.max_steps=20000",
                f"output={{every: 0.002, checkpoint_every: 0.003, fields: {fields}}}")
    process, ranks = start(*settings)

    resource.prlimit(ranks[rank], resource.RLIMIT_FSIZE, (limit, limit))
    _, stderr = process.communicate(timeout=PATIENCE)

    assert process.returncode == 4
    assert "cannot write out/" in the_error(stderr)
    assert_sound(septa.folder / "out/checkpoint.h5")
    steps = steps_in(septa.folder / "out/checkpoint.h5") + 5
    resumed = septa.run(PLATE, *ENDLESS, *settings, f"time.max_steps={steps}", flags=["--resume"])
    np.testing.assert_array_equal(resumed.history["step"], np.arange(steps + 1))
    assert not list(resumed.folder.rglob("*.part"))


@pytest.mark.parametrize("receiver", ["one rank", "mpirun"])
def test_a_signal_stops_all_ranks_at_one_step(septa, start, receiver):
    process, ranks = start("output.checkpoint_every=0.003")
    stop = signal.SIGUSR1 if receiver == "mpirun" else signal.SIGTERM

    os.kill(process.pid if receiver == "mpirun" else ranks[1], stop)
    process.communicate(timeout=PATIENCE)

    assert process.returncode == 128 + stop
    summary = Results(septa.folder / "out").summary
    assert summary["status"] == "interrupted"
    assert steps_in(septa.folder / "out/checkpoint.h5") == summary["steps"]


def test_the_wall_time_stops_all_ranks_at_one_step(septa):
    summary = septa.run(PLATE, *ENDLESS, flags=["--wall-time", "0.3s"], ranks=2).summary

    assert summary["status"] == "wall_time"
    further = f"time.max_steps={summary['steps'] + 10}"
    assert_same_results(septa.run(PLATE, *ENDLESS, further, flags=["--resume"], ranks=2),
                        septa.run(PLATE, *ENDLESS, further, output="whole", ranks=2))
