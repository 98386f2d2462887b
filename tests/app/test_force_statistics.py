"""The mean, rms and frequency of forces that are known.

A closed box of fluid stays at rest under any uniform force, and presses on a block in it with minus
that force times the block's volume, which is 1 here.
"""

import numpy as np
import pytest

from report_page import Page
from resuming import assert_same_results


def box(along_x, along_y=0, end=60, step=0.02):
    return f"""
        grid:
          cells: [4, 4]
          size: [2, 2]
          solids: {{block: abs(x - 1) < 0.5 && abs(y - 1) < 0.5}}
        flow: {{model: navier-stokes, viscosity: 0.01, force: ["-({along_x})", "-({along_y})"]}}
        time: {{end: {end}, step: {step}}}
    """


def test_a_start_up_of_the_level_or_of_the_amplitude_is_left_out(septa):
    results = septa.run(box("1000 + 9*exp(-t/2) + 0.2*sin(2*pi*0.834*t)",
                            "sin(2*pi*0.417*t) / (1 + exp(25 - t))"))

    x, y = results.summary["force_statistics"]["block"].values()
    assert x["mean"] == pytest.approx(1000, abs=2e-4) and abs(y["mean"]) < 1e-3
    assert (x["rms"], y["rms"]) == pytest.approx(np.array([0.2, 1]) / 2**0.5, rel=2e-3)
    assert (x["frequency"], y["frequency"]) == pytest.approx((0.834, 0.417), rel=2e-4)
    assert 12 < x["start"] < 25 and 28 < y["start"] < 35 and x["settled"] and y["settled"]
    assert Page(results.folder).rows("Solid")[1][4] == "0.417"


def test_a_force_that_comes_to_rest_has_no_frequency_and_one_that_drifts_is_not_settled(septa):
    x, y = septa.run(box("2 + exp(-t)*cos(5*t)", "t/100", step=0.1)
                     ).summary["force_statistics"]["block"].values()

    assert x["mean"] == pytest.approx(2, rel=1e-4) and x["rms"] < 2e-4 and x["settled"]
    assert x["frequency"] is None and y["frequency"] is None and not y["settled"]


def test_the_stronger_of_two_waves_dominates_and_both_count_for_the_rms(septa):
    force = septa.run(box("sin(2*pi*1.3*t) + 0.6*sin(2*pi*0.171*t)")
                      ).summary["force_statistics"]["block"]["x"]

    assert force["frequency"] == pytest.approx(1.3, rel=1e-3)
    assert force["rms"] == pytest.approx((0.5 + 0.18)**0.5, rel=0.01) and force["settled"]


def test_a_restart_changes_no_bit_of_them(septa):
    case = box("sin(3*t)", end=20)
    whole = septa.run(case, output="whole")

    septa.run(case, "time.max_steps=333")

    assert_same_results(septa.run(case, flags=["--resume"]), whole)
