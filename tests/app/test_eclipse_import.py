"""Imported decks give what OPM Flow gives. Tests that run it are skipped unless it is installed."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from eclipse_decks import PLAIN, VARIANTS, deck, write_spe10_cut
from harness import CHECKOUT, reference_file

ESmry = pytest.importorskip("opm.io.ecl").ESmry


def imported(septa, file, status=0):
    """Without the compiled module."""
    process = subprocess.run([sys.executable, "-B", "-m", "septa", "import", file, "-o", "case"],
                             capture_output=True, text=True, cwd=septa.folder,
                             env={**os.environ, "PYTHONPATH": str(CHECKOUT / "python")})
    assert process.returncode == status, process.stderr
    return septa.folder / "case/case.yaml" if status == 0 else process.stderr


def run_deck(septa, file, *overrides):
    return septa.run(imported(septa, file), "output.report=false", *overrides)


def opm_flow(file):
    if shutil.which("flow") is None:
        pytest.skip("OPM Flow is not installed")
    subprocess.run(["flow", file, "--threads-per-process=1"], check=True, capture_output=True)
    return ESmry(str(file.with_suffix(".SMSPEC")))


def published(name):
    lines = reference_file(f"decks/{name}").read_text().splitlines()[1:]
    return dict(zip(lines[0].split(","), np.loadtxt(lines[1:], delimiter=",").T))


def at_times(results, column, times):
    return np.interp(times, results.history["time"], results.history[column])


def test_the_egg_model(septa):
    results = run_deck(septa, reference_file("fields/egg/Egg_Model_ECL.DATA"))

    assert results.summary["production"]["oil"] == pytest.approx(497400, rel=0.005)
    curves = published("egg/curves-opm.csv")
    for name in (f"PROD{n}" for n in range(1, 5)):
        for key, column in (("WOPR", "oil_rate"), ("WWPR", "water_rate")):
            expected = curves[f"{key}:{name}"]
            found = at_times(results, f"wells.{name}.{column}", curves["TIME"])
            assert np.abs(found - expected).max() <= 0.02 * expected.max(), (name, column)


def test_the_top_layer_of_spe10(septa):
    results = run_deck(septa, reference_file("decks/spe10_model2_layer1/LAYER1.DATA"))

    curves = published("spe10_model2_layer1/curves-opm.csv")
    assert results.summary["production"]["oil"] == pytest.approx(curves["FOPT"][-1], rel=0.015)
    assert results.summary["wells"]["WI01"]["pressure"] == 10000


def test_rare_reports_do_not_cost_oil(septa):
    file = reference_file("decks/spe10_model2_layer1/LAYER1.DATA")
    shutil.copy(file.with_name("ROCK.INC"), septa.folder)
    text = file.read_text()
    rare = septa.write("RARE.DATA", text[:text.index("TSTEP\n")] + "TSTEP\n 2*1000 /\nEND\n")

    results = run_deck(septa, rare)

    curves = published("spe10_model2_layer1/curves-opm.csv")
    np.testing.assert_allclose(at_times(results, "production.oil", curves["TIME"]), curves["FOPT"],
                               rtol=0, atol=0.005 * curves["FOPT"][-1])


def test_a_coarse_cut_of_spe10(septa):
    file = write_spe10_cut(septa.folder, reference_file("decks/spe10_model2/SPE10-MOD02-02.DATA"),
                           reference_file("fields/spe10_model2"), (5, 10, 17), "40*50")
    expected = opm_flow(file)["FOPT"][-1]

    assert run_deck(septa, file).summary["production"]["oil"] == pytest.approx(expected, rel=0.015)


@pytest.mark.parametrize("name", VARIANTS)
def test_a_small_deck_follows_opm_flow(septa, name):
    file = septa.write("SMALL.DATA", deck(**VARIANTS[name]))
    curves = opm_flow(file)
    results = run_deck(septa, file)

    times = curves["TIME", True]
    in_place = curves["FOIP"][0] + curves["FOPT"][0]
    assert results.history["reservoir.oil"][0] == pytest.approx(in_place, rel=1e-5)
    for key, column in {"FOPT": "production.oil", "FWPT": "production.water",
                        "FWIT": "injection.water"}.items():
        np.testing.assert_allclose(at_times(results, column, times), curves[key, True], rtol=0,
                                   atol=0.005 * curves[key][-1], err_msg=key)
    for key, column in {"FPR": "reservoir.pressure", "WBHP:P": "wells.P.pressure"}.items():
        assert results.history[column][-1] == pytest.approx(curves[key][-1], abs=0.1), key


def test_a_dip_lengthens_the_way_between_cells(septa):
    """Water alone, through a row of cells that fall by 0.5 in each 1."""
    tops = " ".join(str(2000 + 10 * (n % 8)) for n in range(48))
    file = septa.write("DIP.DATA", deck(
        runspec="METRIC\nNOGRAV", grid=PLAIN["grid"].replace("{plan}*2000", tops),
        rock="EQUALS\n PERMX 100 /\n PERMY 0 /\n PERMZ 0 /\n/",
        solution="PRESSURE\n {n}*200 /\nSWAT\n {n}*1 /",
        wells="WELSPECS\n I G 1 1 1* WATER /\n P G 8 1 1* OIL /\n/\n"
              "COMPDAT\n '*' 2* 1 1 OPEN 1* 1e5 /\n/",
        schedule="WCONPROD\n P OPEN BHP 5* 200 /\n/\nWCONINJE\n I WATER OPEN BHP 2* 201 /\n/\n"
                 "TSTEP\n 50 /"))

    level = 0.008527 * 100 * 25 * 3 / (7 * 20) / (0.6 * 1.02)
    rate = run_deck(septa, file).summary["production"]["water_rate"]
    assert rate == pytest.approx(level / (1 + 0.5**2), rel=1e-3)


@pytest.mark.parametrize("part, old, new, words", [
    ("runspec", "METRIC", "METRIC\nGAS\nDISGAS", "GAS (gas), DISGAS (gas)"),
    ("rock", "", "COORD\n 378*0 /", "COORD (corner-point geometry)"),
    ("solution", "EQUIL", "AQUANCON\n 1 1 1 1 1 1 1 I- /\n/\nEQUIL", "AQUANCON (aquifers)"),
    ("schedule", "TSTEP", "GCONPROD\n G ORAT 10 /\n/\nTSTEP", "GCONPROD (group controls)"),
    ("schedule", "TSTEP", "MULTX\n 192*2 /\nTSTEP", "MULTX"),
    ("rock", "", "EDIT\nMULTIPLY\n TRANX 2 /\n/", "TRANX"),
    ("schedule", "I WATER", "I OIL", "OIL to inject"),
    ("rock", "", "EQUALS\n ACTNUM 0 1 1 1 1 1 4 /\n/", "the well I to inactive cells only"),
    ("rock", "", "INCLUDE\n 'NONE.INC' /", "NONE.INC"),
    ("schedule", "TSTEP\n 100*4 /", "", "no TSTEP or DATES"),
    ("grid", "{n}*20", "100*20 92*30", "DX varies across its own axis"),
])
def test_what_is_not_supported_is_refused_by_name(septa, part, old, new, words):
    file = septa.write("BAD.DATA", deck(**{part: PLAIN[part].replace(old, new)}))

    assert words in imported(septa, file, status=2)
    assert not (septa.folder / "case").exists()
