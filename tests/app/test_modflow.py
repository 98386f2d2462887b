"""Every head of the shipped river-aquifer against MODFLOW 6, where that is installed."""

import os
import shutil
import subprocess
import sys

import pytest

from harness import CHECKOUT


def test_heads_agree_with_modflow(septa):
    modflow = shutil.which(os.environ.get("SEPTA_MODFLOW", "mf6"))
    if modflow is None:
        pytest.skip("mf6 is not on the path, nor named by SEPTA_MODFLOW")

    process = subprocess.run([sys.executable, CHECKOUT / "scripts/compare_modflow.py", "--septa",
                              septa.program, "--mf6", modflow], capture_output=True, text=True)

    assert process.returncode == 0, process.stdout + process.stderr
