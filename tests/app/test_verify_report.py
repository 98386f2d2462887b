"""The report.html of `septa verify`."""

import numpy as np
from scipy.special import erf

from harness import DEVICE, contents
from numbered_cells import numbered_case
from report_page import Page


def test_the_report_draws_the_curve_over_its_reference_and_lists_each_check(septa):
    printed = septa.call("verify", "half-space", "--device", DEVICE).stdout

    page = Page(septa.folder / "results/verify")
    figure = page.figures["half-space: T"]
    spread = 1e-6 * 50e6 * 365.25 * 86400  # diffusivity times age
    for depth, temperature in (figure.curve(), figure.points):
        assert len(depth) >= 25
        np.testing.assert_allclose(temperature, 1300 * erf(depth / (2 * np.sqrt(spread))), atol=4)
    checks = [line.split() for line in printed.splitlines() if line.endswith("  ok")]
    assert checks and [[float(cell) for cell in row[2:4]] for row in page.rows("Benchmark")] == [
        [float(word) for word in words[-5:-3]] for words in checks]


def test_a_report_replaces_the_last_one_but_no_results_of_a_run(septa):
    for name in ("geotherm", "layered-wall"):
        septa.call("verify", name, "-o", "checks", "--device", DEVICE)
        assert [row[0] for row in Page(septa.folder / "checks").rows("Name")] == [name]

    folder = septa.run(numbered_case([3])).folder
    before = contents(folder)
    assert "results of a run" in septa.call("verify", "geotherm", "-o", folder, status=2).stderr
    assert contents(folder) == before
