"""A GPU's graphs change nothing but the time."""

import os

import pytest
from numpy.testing import assert_array_equal

from harness import CHECKOUT, DEVICE

pytestmark = pytest.mark.skipif(DEVICE != "gpu", reason="only a GPU replays")


@pytest.mark.parametrize("name, shorter", [
    ("geothermal-doublet", "time.max_steps=10"), ("cylinder", "time.max_steps=50"),
    ("sinking-block", "parameters.n=64")])
def test_a_run_has_the_same_bits_without_graphs(septa, name, shorter):
    replayed, direct = (
        septa.run(CHECKOUT / f"inputs/cases/{name}.yaml", shorter, output=graphs,
                  env={**os.environ, "SEPTA_GRAPHS": graphs}) for graphs in ("on", "off"))
    assert_array_equal(replayed["p"], direct["p"])
