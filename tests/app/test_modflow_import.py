"""Imported MODFLOW 6 models give what mf6 gives. SEPTA_FLOPY_PYTHON names a Python with FloPy."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import CHECKOUT, reference_file

PYTHON = os.environ.get("SEPTA_FLOPY_PYTHON", sys.executable)
# With REWET, the answer depends on the path of the iteration.
MODELS = {**dict.fromkeys(["crinkle", "freyberg", "henry", "nwt_p2_rewetting", "nwt_p3_low",
                           "tidal", "twri", "twri_hfb", "zaidel"], 1e-3),
          **dict.fromkeys(["gms_ets", "lpfss_rewet"], 0.02)}


def python(*arguments, status=0, folder=None):
    process = subprocess.run([PYTHON, "-B", *map(str, arguments)], capture_output=True, text=True,
                             env={**os.environ, "PYTHONPATH": str(CHECKOUT / "python")}, cwd=folder)
    assert process.returncode == status, process.stdout + process.stderr
    return process


@pytest.fixture(scope="module", autouse=True)
def needs_flopy():
    if not shutil.which(PYTHON) or subprocess.run([PYTHON, "-c", "import flopy"]).returncode != 0:
        pytest.skip("SEPTA_FLOPY_PYTHON does not name a Python with FloPy")


@pytest.fixture(scope="module")
def small_models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    python(Path(__file__).with_name("modflow_models.py"), folder)
    return folder


@pytest.mark.parametrize("name", MODELS)
def test_a_reference_model_has_its_heads_and_flows(septa, name):
    source = reference_file(f"modflow/{name}")
    python("-m", "septa", "import", source / "mfsim.nam", "-o", septa.folder / "case")
    results = septa.run(septa.folder / "case/case.yaml", "output.report=false")

    tight = source / "expected-heads-tight.npy"
    for field, file in (("p", tight if tight.exists() else source / "expected-heads.npy"),
                        ("concentration", source / "expected-concentration.npy")):
        if file.exists():
            expected = np.load(file)[::-1, ::-1]
            wet = ~np.isnan(expected)
            miss = np.abs(results[field] - expected)[wet].max()
            assert miss <= MODELS[name] * np.ptp(expected[wet])
    expected = {}
    with open(source.parent / "budgets.csv") as file:
        for row in (row for row in csv.DictReader(file) if row["name"] == name):
            term = "recharge" if row["term"] == "RCHA" else row["package"].lower()
            expected.setdefault(term, {"in": 0, "out": 0})[row["direction"]] += float(
                row["rate_in_last_step"])
    budget = results.summary["budgets"]["model"]
    # A package at rest has no flow of its own to be judged by.
    least = 1e-4 * sum(rates["in"] for rates in expected.values())
    for term, rates in expected.items():
        net = budget.get(f"{term}_in", 0) - budget.get(f"{term}_out", 0)
        allowed = MODELS[name] * max(*rates.values(), least)
        assert abs(net - rates["in"] + rates["out"]) <= allowed, term


def survey(septa, folders, status=0):
    modflow = shutil.which(os.environ.get("SEPTA_MODFLOW", "mf6"))
    if modflow is None:
        pytest.skip("mf6 is not on the path, nor named by SEPTA_MODFLOW")
    return python(CHECKOUT / "scripts/survey_modflow.py", "--septa", septa.program,
                  "--mf6", modflow, *folders, status=status).stdout


def written(folder, *names):
    python(Path(__file__).with_name("modflow_models.py"), folder, *names)
    return [folder / name for name in names]


def test_other_packages_agree_with_mf6(septa, small_models):
    assert survey(septa, small_models.iterdir()).splitlines()[-1] == "7 matches"


def test_bores_drawn_below_a_layer_agree_with_mf6(septa):
    report = survey(septa, written(septa.folder, "low_bores", "low_bores_newton"))

    assert report.splitlines()[-1] == "2 matches"


def test_a_limit_that_comes_with_the_pumping_agrees_with_mf6(septa):
    assert survey(septa, written(septa.folder, "late_limit")).splitlines()[-1] == "1 matches"


def test_dispersion_converges_to_that_of_xt3d(septa):
    report = survey(septa, written(septa.folder, "plume", "plume_refined"), status=1)

    coarse, fine = map(float, re.findall(r"concentration (\S+),", report))
    assert fine < coarse / 3


def test_cells_that_mf6_switches_off_give_its_answer_or_stop_the_run(septa):
    report = survey(septa, written(septa.folder, "drained", "dry_well", "drying", "overshoot",
                                   "parched"))

    assert "drained: matches" in report
    assert re.search("overshoot: stopped: .*in its first iteration", report)
    assert re.search("parched: stopped: .*in its first iteration", report)
    assert re.search("dry_well: stopped: .*pumps acts in the dry cell at", report)
    assert re.search("drying: stopped: .*wets again", report)


@pytest.mark.parametrize("name", ["walled", "pinched_till", "warm_rain", "wet_season",
                                  "dispersed_heat"])
def test_partly_wet_ground_agrees_with_mf6(septa, name):
    assert survey(septa, written(septa.folder, name)).splitlines()[-1] == "1 matches"


def test_a_cell_that_dries_gives_up_all_its_water(septa):
    (model,) = written(septa.folder, "emptied")
    python("-m", "septa", "import", model / "mfsim.nam", "-o", septa.folder / "case")
    results = septa.run(septa.folder / "case/case.yaml", "output.report=false")

    # The well takes 0.15 from a column whose specific yield is 0.1, and whose head was 2.7.
    depths = np.clip(results["p"].ravel() - [0, 1, 2], 0, 1)
    assert depths[2] == 0
    assert depths.sum() == pytest.approx(2.7 - 0.15 / 0.1, abs=1e-3)


@pytest.mark.parametrize("file, old, new, words", [
    ("flow.nam", "END packages", "  SFR6 flow.sfr\nEND packages", "the package SFR"),
    ("flow.npf", "END options", "  XT3D\nEND options", "flow.npf: the option XT3D of NPF"),
    ("flow.drn", "END options", "  MOVER\nEND options", "the option MOVER of DRN"),
    ("flow.nam", "flow.ic", "missing.ic", "cannot read"),
])
def test_what_is_not_supported_is_refused_by_name(tmp_path, small_models, file, old, new, words):
    model = Path(shutil.copytree(small_models / "holes", tmp_path / "model"))
    (model / file).write_text((model / file).read_text().replace(old, new))

    assert words in python("-m", "septa", "import", model, "-o", tmp_path / "case", status=2).stderr
    assert not (tmp_path / "case").exists()


def test_an_import_overwrites_nothing(tmp_path, small_models):
    (tmp_path / "case.yaml").write_text("mine")
    refusal = python("-m", "septa", "import", small_models / "holes", "-o", tmp_path, status=2)

    assert "not an empty folder" in refusal.stderr
    assert (tmp_path / "case.yaml").read_text() == "mine"


def test_from_modflow_returns_arrays_and_tables_that_last(small_models):
    python("-c", f"""if True:
        import os, septa
        case = septa.from_modflow({str(small_models / "holes")!r})
        assert case["grid"]["active"].shape == (3, 5, 8)
        assert case["grid"]["active"][:, 4, 7].sum() == 0
        assert os.path.isfile(case["flow"]["fixed"][0]["cells"])
    """)
