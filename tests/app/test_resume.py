"""A run that is stopped and resumed gives what an unbroken one does."""

import shutil

import h5py
import numpy as np
import pytest

from harness import DEVICE, contents
from report_page import Page
from resuming import (FIXTURES, MODELS, PLATE, assert_close_fields, assert_same_results,
                      assert_sound, entries, steps_in)

RESUME = ["--resume"]


def curves(folder):
    return {title: [path.get("d") for path in figure.svg.iter("path")]
            for title, figure in Page(folder).figures.items()}


@pytest.mark.parametrize("model", MODELS)
def test_twenty_steps_equal_ten_a_restart_and_ten_more(septa, model):
    case = FIXTURES / f"{model}.yaml"
    whole = septa.run(case, "time.max_steps=20", output="whole")

    first = septa.run(case, "time.max_steps=10", flags=RESUME).summary
    resumed = septa.run(case, "time.max_steps=20", flags=RESUME)

    assert "after 10 steps" in resumed.stderr and "max_steps: 10" in resumed.stderr
    assert (resumed.summary["steps"], resumed.summary["restarts"]) == (20, 1)
    assert resumed.summary["seconds"]["setup"] > first["seconds"]["setup"]
    assert_same_results(resumed, whole)
    assert curves(resumed.folder) == curves(whole.folder)
    assert_sound(resumed.folder / "checkpoint.h5")

    assert_same_results(septa.run(case, "time.max_steps=20", flags=RESUME), whole)  # no step left
    assert steps_in(resumed.folder / "checkpoint.previous.h5") == 10


@pytest.mark.parametrize("model", MODELS)
def test_a_version_1_checkpoint_resumes(septa, model):
    case = FIXTURES / f"{model}.yaml"
    whole = septa.run(case, output="whole")
    (septa.folder / "out").mkdir()
    shutil.copy(FIXTURES / f"version-1/{model}.h5", septa.folder / "out/checkpoint.h5")
    scalar = "c" if model == "aquifer" else "T"

    resumed = septa.run(case, f"scalars.{scalar}.initial=0.5", flags=RESUME)  # which must not count

    assert resumed.history["step"][0] == 10
    # A later release may choose other steps, and so differ by their error. The channel's first
    # steps also saw its rib, of two cells by three, as whole cells.
    assert_close_fields(resumed, whole, 3e-2 if model == "channel" else 5e-3)
    assert max(resumed.summary["balance"].values()) < 1e-6
    if model == "plate":
        x, y = np.meshgrid(resumed["x"], resumed["y"])
        exact = np.sin(np.pi * x) * np.cos(2 * np.pi * y) * np.exp(-5 * np.pi**2 * 0.02)
        np.testing.assert_allclose(resumed["T"], exact, atol=5e-3)  # second order, at 16 cells


def test_a_version_1_flow_past_a_solid_is_read_whole(septa):
    (septa.folder / "out").mkdir()
    checkpoint = shutil.copy(FIXTURES / "version-1/channel.h5", septa.folder / "out/checkpoint.h5")
    stored = {name: values for name, (values, _) in entries(checkpoint).items()}

    resumed = septa.run(FIXTURES / "channel.yaml", "time.max_steps=10", flags=RESUME)

    fluid = ~np.isnan(resumed["T"])
    np.testing.assert_array_equal(resumed["T"][fluid], stored["scalars/T/values"][fluid])
    np.testing.assert_array_equal(resumed["faces/u"][:, :-1], stored["flow/u"])
    np.testing.assert_array_equal(resumed["faces/v"], stored["flow/v"])


@pytest.mark.skipif(DEVICE != "gpu", reason="needs both devices")
@pytest.mark.parametrize("model", MODELS)
def test_a_run_moves_from_the_gpu_to_the_cpu(septa, model):
    """The checkpoints of version 1 go the other way."""
    case = (FIXTURES / f"{model}.yaml", "solver.tolerance=1e-11")
    whole = septa.run(*case, output="whole", device="cpu")

    septa.run(*case, "time.max_steps=10")

    assert_close_fields(septa.run(*case, flags=RESUME, device="cpu"), whole, 1e-6)


def test_a_checkpoint_holds_whole_fields_by_name(septa):
    results = septa.run(FIXTURES / "mantle.yaml", "time.max_steps=3")

    stored = {path: entry[0] for path, entry in entries(results.folder / "checkpoint.h5").items()}
    np.testing.assert_array_equal(stored["scalars/T/values"], results["T"])
    np.testing.assert_array_equal((stored["flow/u"][:, :-1] + stored["flow/u"][:, 1:]) / 2,
                                  results["u"])
    np.testing.assert_array_equal(stored["grid/y_faces"], results["y_faces"])


def test_a_longer_end_is_resumed_without_a_second_frame_at_the_old_one(septa):
    fixed = ("time.step=0.001", "output.every=0.003")  # 3 × 0.003 is a rounding above 0.009
    whole = septa.run(PLATE, *fixed, "time.end=0.018", output="whole")

    septa.run(PLATE, *fixed, "time.end=0.009")
    resumed = septa.run(PLATE, *fixed, "time.end=0.018", flags=RESUME)

    np.testing.assert_array_equal(resumed["T"], whole["T"])
    np.testing.assert_array_equal(resumed.history["step"], np.arange(19))
    np.testing.assert_allclose([time for time, _ in resumed.frames()], 0.003 * np.arange(7))


def test_checkpoints_come_when_due_and_change_no_result(septa):
    plain = septa.run(PLATE, "time.step=0.001", output="plain")

    saved = septa.run(PLATE, "time.step=0.001", "output.checkpoint_every=0.0075")
    often = septa.run(PLATE, "time.step=0.001", output="often",
                      flags=["--checkpoint-interval", "1e-9"])

    assert [steps_in(saved.folder / f"checkpoint{n}.h5") for n in (".previous", "")] == [15, 20]
    assert steps_in(often.folder / "checkpoint.previous.h5") == 19
    assert_same_results(often, plain)


@pytest.mark.parametrize("change, named", [
    ("grid.cells=[20,16]", "16 x 20"),
    ("grid.stretch={}", "face at x"),
    ("grid.active=x>0.2", "mask"),
    ("scalars.S={conductivity: 1}", "S, T"),
    ("time.end=0.01", "time.end"),
])
def test_another_grid_or_model_is_refused_and_nothing_is_touched(septa, change, named):
    folder = septa.run(PLATE).folder
    before = contents(folder)

    assert named in septa.run(PLATE, change, flags=RESUME, status=2).stderr
    assert contents(folder) == before


def test_a_history_with_other_columns_is_kept_beside_the_new_one(septa):
    earlier = septa.run(PLATE, "time.max_steps=5").history

    resumed = septa.run(PLATE, "output.probes.side=[0.1,0.1]", flags=RESUME)

    assert "history-1.csv" in resumed.stderr
    np.testing.assert_array_equal(resumed.table("history-1.csv")["peak.T"], earlier["peak.T"])
    assert resumed.history["step"][0] == 5 and "side.T" in resumed.history


def test_without_a_checkpoint_a_run_starts_and_keeps_what_was_there(septa):
    earlier = contents(septa.run(PLATE).folder)
    (septa.folder / "out/checkpoint.h5").unlink()

    results = septa.run(PLATE, flags=RESUME)

    assert results.summary["restarts"] == 0 and "earlier-1" in results.stderr
    assert (results.folder / "earlier-1/final.h5").read_bytes() == earlier["final.h5"]


def flip_a_value(path):
    with h5py.File(path, "r+") as file:
        values = file["scalars/T/values"]
        values[3, 4] = np.nextafter(values[3, 4], 9)


def lose_an_entry(path):
    with h5py.File(path, "r+") as file:
        del file["scalars/T/budget/net"]


def spoil_the_header(path):
    data = bytearray(path.read_bytes())
    data[60] ^= 4
    path.write_bytes(data)


@pytest.mark.parametrize("damage", [
    flip_a_value, lose_an_entry, spoil_the_header,
    pytest.param(lambda path: path.write_bytes(path.read_bytes()[:-900]), id="cut_short"),
    pytest.param(lambda path: path.write_bytes(b""), id="empty"),
])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(septa, damage):
    settings = ("time.step=0.001", "output.checkpoint_every=0.005")
    whole = septa.run(PLATE, *settings, output="whole")
    folder = septa.run(PLATE, *settings, "time.max_steps=18").folder
    damage(folder / "checkpoint.h5")

    resumed = septa.run(PLATE, *settings, flags=RESUME)

    assert "checkpoint.h5 is damaged" in resumed.stderr and "after 15 steps" in resumed.stderr
    assert_same_results(resumed, whole)
    assert steps_in(folder / "checkpoint.previous.h5") == 15  # and not the damaged one


def test_no_flipped_bit_changes_the_result(septa):
    settings = ("time.step=0.002", "output={checkpoint_every: 0.004, fields: []}")
    whole = septa.run(PLATE, *settings, output="whole")["T"]
    sound = septa.run(PLATE, *settings, "time.max_steps=5", output="sound").folder
    data = (sound / "checkpoint.h5").read_bytes()
    noticed = 0

    for bit in np.random.default_rng(3).choice(8 * len(data), size=20, replace=False):
        folder = shutil.copytree(sound, septa.folder / str(bit))
        flipped = bytearray(data)
        flipped[bit // 8] ^= 1 << bit % 8
        (folder / "checkpoint.h5").write_bytes(flipped)
        resumed = septa.run(PLATE, *settings, flags=RESUME, output=folder.name)
        np.testing.assert_array_equal(resumed["T"], whole)
        noticed += "damaged" in resumed.stderr
    assert noticed >= 10  # the rest fall into unused space


def test_with_both_damaged_the_run_is_refused(septa):
    folder = septa.run(PLATE, "output.checkpoint_every=0.01").folder
    for name in ("checkpoint.h5", "checkpoint.previous.h5"):
        flip_a_value(folder / name)
    before = contents(folder)

    assert "damaged" in septa.run(PLATE, flags=RESUME, status=2).stderr
    assert contents(folder) == before


def test_a_later_format_is_refused_rather_than_passed_over(septa):
    folder = septa.run(PLATE, "output.checkpoint_every=0.01").folder
    with h5py.File(folder / "checkpoint.h5", "r+") as file:
        file.attrs["format_version"] = 99

    assert "version 99" in septa.run(PLATE, flags=RESUME, status=2).stderr
