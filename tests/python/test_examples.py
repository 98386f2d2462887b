"""The examples at a small size, and the code of the manual's page."""

import re
import runpy

import numpy as np

from harness import CHECKOUT


def example(name):
    return runpy.run_path(str(CHECKOUT / "examples/python" / name))


def test_calibration_meets_the_heads_and_finds_the_field():
    truth, found, misfit = example("calibrate.py")["calibrate"](16)
    assert misfit < 0.005
    assert np.corrcoef(truth.ravel(), found.ravel())[0, 1] > 0.9


def test_the_survey_finds_the_buried_block():
    truth, found, left = example("resistivity.py")["invert"](3, 30)
    assert left < 0.01
    assert truth.flat[found.argmax()] > 0


def test_the_manual_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs/python.md").read_text(), re.S):
        exec(code, names)
    assert names["by_cell"].shape == names["log_k"].shape
    assert names["estimates"]["probes.a.T"]["status"] == "converges"
