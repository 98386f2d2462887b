"""The script that trains the choice of FSAI's kernel, on the timings in the repository."""

import re
import subprocess
import sys

from harness import CHECKOUT


def test_training_reproduces_the_shipped_choice(tmp_path):
    written = tmp_path / "trained.hpp"
    printed = subprocess.run(
        [sys.executable, CHECKOUT / "scripts/train_fsai_choice.py",
         CHECKOUT / "bench/fsai_timings.csv", written, "--steps", "400"],
        check=True, capture_output=True, text=True, timeout=600).stdout

    def bounds(header):
        return re.findall(r"(?:surely_\w+|waste_threshold) = \S+", header.read_text())

    assert len(bounds(written)) == 3
    assert bounds(written) == bounds(CHECKOUT / "kernels/fsai_trained.hpp")
    lost = {policy.strip(): float(percent) for policy, percent in
            re.findall(r"(.+) loses +([\d.]+)%", printed.split("Held out")[1])}
    assert lost["network, cost left out"] < min(lost["always even"], lost["always skewed"], 5)
    # What `auto` uses must be the best of the choices that pay their own cost.
    del lost["network, cost left out"]
    assert lost["rules, then threshold"] == min(lost.values()) < 5
