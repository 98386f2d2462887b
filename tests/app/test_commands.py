"""The command line: flags, `check` and `new`."""

import os
import re

import pytest

from harness import CHECKOUT, DEVICE

ROD = """
    grid: {cells: [4], size: [1]}
    scalars: {T: {conductivity: 1, boundaries: {xmin: {value: 1}}}}
"""
TEMPLATES = sorted((CHECKOUT / "inputs/cases").glob("*.yaml"))


def test_version_and_help(septa):
    assert re.fullmatch(r"septa \d+\.\d+\.\d+\n", septa.call("--version").stdout)
    assert "--overwrite" in septa.call("run", "--help").stdout


@pytest.mark.parametrize("arguments, named", [
    ([], "run"),
    (["walk"], "walk"),
    (["run"], "CASE"),
    (["run", "missing.yaml"], "missing.yaml"),
    (["run", "rod.yaml", "--fast"], "--fast"),
    (["run", "rod.yaml", "--device", "tpu"], "tpu"),
    (["run", "rod.yaml", "--threads", "0"], "--threads"),
    (["run", "rod.yaml", "--set", "grid.cells"], "grid.cells"),
    (["run", "rod.yaml", "--set", "name=../up"], "../up"),
    (["run", "rod.yaml", "--wall-time", "10:30"], "10:30"),
    (["run", "rod.yaml", "--set", "output.checkpoint_every=1"], "checkpoint_every"),
    (["run", "rod.yaml", "--overwrite", "--keep-earlier"], "--overwrite"),
    (["run", "rod.yaml", "-o", "rod.yaml"], "rod.yaml"),
    (["new", "teapot"], "heat-sink"),
    (["verify", "teapot"], "teapot"),
])
def test_a_bad_command_line_gives_status_2_and_writes_nothing(septa, arguments, named):
    case = septa.write("rod.yaml", ROD)

    assert named in septa.call(*arguments, status=2).stderr
    assert list(septa.folder.iterdir()) == [case]


def test_results_go_under_the_name_of_the_case(septa):
    septa.write("cases/rod.yaml", ROD)

    septa.call("run", "--device", DEVICE, "cases/rod.yaml")
    septa.call("run", "--device", DEVICE, "--set", "name=bar", "cases/rod.yaml")

    assert {path.parent.name for path in septa.folder.glob("results/*/final.h5")} == {"rod", "bar"}


def test_a_missing_gpu_gives_status_4_unless_the_choice_is_left_open(septa):
    case = septa.write("rod.yaml", ROD)
    no_gpu = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}

    assert "GPU" in septa.call("run", case, "--device", "gpu", status=4, env=no_gpu).stderr
    assert list(septa.folder.iterdir()) == [case]
    assert "on the CPU" in septa.call("run", case, env=no_gpu).stderr


def test_a_grid_too_large_for_memory_gives_status_4(septa):
    results = septa.run(ROD, "grid={cells: [20000, 20000, 20000], size: [1, 1, 1]}", status=4)

    assert re.search(r"needs .* GB.* has .* GB", results.stderr)
    assert not results.folder.exists()


def test_the_number_of_threads_changes_no_bit(septa):
    rough = ("grid={cells: [33, 31, 29], size: [1, 1, 1]}", "scalars.T.conductivity=exp(noise(1))",
             "scalars.T.source=1")
    one, three = (septa.run(ROD, *rough, output=n, flags=["--threads", n]) for n in "13")

    assert (one.summary["threads"], three.summary["threads"]) == (1, 3)
    assert one["T"].tobytes() == three["T"].tobytes()


def test_check_prints_the_plan_and_the_memory_and_writes_nothing(septa):
    case = septa.write("rod.yaml", ROD)

    report = septa.call("check", case, "--set", "grid.cells=[4000]").stdout

    assert report.startswith("rod: 4,000 cells, steady state\n")
    assert re.search(r"^  .*\bT\b", report, re.MULTILINE)
    assert re.search(r"^Memory: about [\d.]+ [kM]B$", report, re.MULTILINE)
    assert list(septa.folder.iterdir()) == [case]


def test_new_lists_the_shipped_cases(septa):
    listed = [line.split()[0] for line in septa.call("new").stdout.splitlines()]

    assert listed and sorted(listed) == sorted(path.stem for path in TEMPLATES)


# The others are checked where their data is: in test_spe10.py and test_five_spot.py.
@pytest.mark.parametrize("name", [path.stem for path in TEMPLATES
                                  if "needs the data" not in path.read_text()])
def test_a_template_is_a_valid_case(septa, name):
    case = septa.write("mine.yaml", septa.call("new", name).stdout)

    assert "The case is valid." in septa.call("check", case).stdout
