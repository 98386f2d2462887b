"""Bad input is refused with file, line, value and remedy, and earlier results stay as they are."""

import re
from typing import NamedTuple

import numpy as np
import pytest

from harness import contents

GOOD = """\
grid:
  cells: [4, 3]
  size: [1, 1]
scalars:
  T:
    conductivity: 2
    source: 5
    boundaries: {xmin: {value: 1}}
output:
  probes: {centre: [0.5, 0.5]}
"""


class Fault(NamedTuple):
    good: str
    bad: str
    place: str   # a pattern for the line number
    value: str   # a pattern for the rejected value
    remedy: str  # a pattern for the way out


ADVICE = r"\. [A-Z]\w+ .*[.?]$"  # a further sentence after the complaint
FAULTS = {
    "unknown key": Fault("conductivity", "conductivty", "6", "conductivty", r"'?conductivity'?\?"),
    "duplicate key": Fault("source: 5", "conductivity: 5", "7", "conductivity",
                           r"input\.yaml:6.*Keep one"),
    "no conductivity": Fault("conductivity: 2", "capacity: 2", "5", "no conductivity", ADVICE),
    "negative number": Fault("ity: 2", "ity: -1.5", "6", r"-1\.5", "write 0"),
    "NaN": Fault("ity: 2", "ity: .nan", "6", "(?i:nan)", "finite"),
    "negative in one cell": Fault("ity: 2", "ity: x - 0.25", "6", r"-0\.125", ADVICE),
    "NaN in one cell": Fault("ity: 2", "ity: sqrt(x - 0.25)", "6", "(?i:nan)", ADVICE),
    "negative in a file": Fault("ity: 2", "ity: {file: negative.txt}", "6",
                                r"(?=.*-7)(?=.*negative\.txt, line 8)", ADVICE),
    "file of the wrong length": Fault("ity: 2", "ity: {file: short.txt}", "6",
                                      r"short\.txt.*\b11\b", r"\b12\b"),
    "missing file": Fault("ity: 2", "ity: {file: none.txt}", "6", r"none\.txt",
                          "case file's folder"),
    "probe outside": Fault("[0.5, 0.5]", "[0.5, 1.25]", "10", r"1\.25", r"\b0\b.*\b1\b"),
    "closed domain with a source": Fault("{value: 1}", "{flux: 2}", "[5-8]", r"\b7\b", "boundar"),
    "cut-off region with a source": Fault("[1, 1]", "[1, 1]\n  active: abs(x - 0.375) > 0.1",
                                          "[4-9]", r"\b2\.5\b", "boundar"),
}


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_fault_is_located_and_touches_no_earlier_result(septa, fault):
    septa.write_numbers("short.txt", np.ones(11))
    septa.write_numbers("negative.txt", np.where(np.arange(12) == 7, -7, 1))
    folder = septa.run(GOOD).folder
    before = contents(folder)

    message = septa.run(GOOD.replace(fault.good, fault.bad), flags=["--overwrite"], status=2).stderr

    located = re.fullmatch(rf"error: input\.yaml:{fault.place}:\d+: (.*)\n", message, re.DOTALL)
    assert located, message
    assert re.search(fault.value, located[1]), message
    assert re.search(fault.remedy, located[1]), message
    assert contents(folder) == before
    assert septa.call("check", "input.yaml", status=2).stderr == message


def test_an_explicit_step_above_the_stability_limit_is_refused_with_the_limit(septa):
    results = septa.run("""
        grid: {cells: [10], size: [1], periodic: [x]}
        scalars: {T: {conductivity: 1, initial: sin(2*pi*x)}}
        time: {end: 1, step: 0.1, scheme: explicit}
    """, status=2)

    assert results.stderr.startswith("error: input.yaml:3:")
    # h²/2k for Euler's and Heun's methods, and a quarter more for three stages
    assert re.search(r"\b0\.00[4-6]", results.stderr)
    assert not results.folder.exists()


def test_a_bad_override_is_blamed_on_the_flag(septa):
    results = septa.run(GOOD, "scalars.T.conductivity=-3", status=2)

    assert results.stderr.startswith("error: --set: scalars.T.conductivity is -3")
    assert not results.folder.exists()
