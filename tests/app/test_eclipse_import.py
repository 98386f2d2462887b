"""Imported decks give what OPM Flow gives. Tests that run it are skipped unless it is installed."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml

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


def opm_flow(file, *options):
    if shutil.which("flow") is None:
        pytest.skip("OPM Flow is not installed")
    subprocess.run(["flow", file, "--threads-per-process=1", *options], check=True,
                   capture_output=True)
    return ESmry(str(file.with_suffix(".SMSPEC")))


def published(name):
    lines = reference_file(f"decks/{name}").read_text().splitlines()[1:]
    return dict(zip(lines[0].split(","), np.loadtxt(lines[1:], delimiter=",").T))


def at_times(results, column, times):
    return np.interp(times, results.history["time"], results.history[column])


def test_the_egg_model(septa):
    results = run_deck(septa, reference_file("fields/egg/Egg_Model_ECL.DATA"))

    assert results.summary["production"]["oil"] == pytest.approx(497400, rel=0.005)
    # Its pressure settles within hours, and must not cost the 120 reports many more steps.
    assert results.summary["steps"] < 1.5 * 120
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


def changing_rates(months):
    rates = 12 + 10 * np.sin(np.arange(2 * months) ** 2).reshape(-1, 2)
    return "".join(f"WCONPROD\n P OPEN LRAT 3* {produced} 1* 100 /\n/\n"
                   f"WCONINJE\n I WATER OPEN RATE {injected} 1* 300 /\n/\nTSTEP\n 30 /\n"
                   for produced, injected in rates)


@pytest.mark.parametrize("schedule", [
    "WCONPROD\n P OPEN BHP 5* 60 /\n/\nTSTEP\n 4*30 /",
    "WCONPROD\n P OPEN ORAT 10 4* 60 /\n/\nTSTEP\n 4*30 /",
    changing_rates(4)], ids=["pressure", "rate", "changes"])
def test_a_depletion_in_a_long_run_follows_opm_flow_in_short_steps(septa, schedule):
    """The pressure settles in about a month, which is a hundredth of the run."""
    parts = {"rock": "MULTIPLY\n PERMX 0.02 /\n PERMY 0.02 /\n PERMZ 0.02 /\n/"}
    curves = opm_flow(septa.write("SHORT.DATA", deck(**parts, schedule=schedule)),
                      "--solver-max-time-step-in-days=0.1")
    results = run_deck(septa, septa.write("LONG.DATA", deck(
        **parts, schedule=schedule + "\nTSTEP\n 96*30 /")), "time.end=120")

    pressures = np.concatenate([curves["FPR"], curves["WBHP:P"]])
    for key, column, size in [("FOPT", "production.oil", curves["FOPT"][-1]),
                              ("FPR", "reservoir.pressure", np.ptp(pressures)),
                              ("WBHP:P", "wells.P.pressure", np.ptp(pressures))]:
        np.testing.assert_allclose(at_times(results, column, curves["TIME", True]),
                                   curves[key, True], rtol=0, atol=0.01 * size, err_msg=key)


def follows_opm_flow(septa, file):
    curves = opm_flow(file, "--solver-max-time-step-in-days=0.05")
    summary = run_deck(septa, file).summary
    assert summary["production"]["oil"] == pytest.approx(curves["FOPT"][-1], rel=0.005)
    assert summary["injection"]["water"] == pytest.approx(curves["FWIT"][-1], rel=0.005)


def test_reports_that_pass_no_time_keep_later_changes_in_their_place(septa):
    follows_opm_flow(septa, septa.write("SAME.DATA", deck(schedule=PLAIN["schedule"].replace(
        "TSTEP\n 100*4 /", "DATES\n 1 JAN 2020 /\n 9 JAN 2020 /\n 9 JAN 2020 /\n/\n"
        "WELOPEN\n I SHUT /\n/\nTSTEP\n 0 5 /\nWELOPEN\n P SHUT /\n/\nTSTEP\n 5 /"))))


def test_a_stopped_well_needs_no_control_to_join_its_layers(septa):
    follows_opm_flow(septa, septa.write("STOP.DATA", deck(
        rock="EQUALS\n MULTZ 0 1 8 1 6 3 3 /\n/",
        solution="PRESSURE\n {n}*200 /\nSWAT\n {n}*0.15 /",
        schedule="WELOPEN\n I STOP /\n/\nWCONPROD\n P OPEN BHP 5* 150 /\n/\nTSTEP\n 15 /")))


@pytest.mark.parametrize("old, new", [
    ("TSTEP", "SKIP\nWEFAC\n P 0.5 /\n/\nENDSKIP\nTSTEP"),
    ("TSTEP", "SKIP100 -- off\nIt's no keyword.\nINCLUDE\n NONE.INC /\nEND\n ENDSKIP\nTSTEP"),
    ("METRIC", "SKIP\nFIELD\nENDSKIP\nMETRIC"),
    ("WATER\nSTART", "SKIP300\n-- for Eclipse 100\nWATER\nENDSKIP\nSTART"),
    ("TSTEP", "WCONPROD\n P SHUT /\n/\nWCONPROD\n P OPEN ORAT 30 4* 170 /\n/\nTSTEP"),
])
def test_what_is_skipped_or_replaced_changes_nothing(septa, old, new):
    plain = imported(septa, septa.write("SMALL.DATA", deck())).read_text()
    shutil.rmtree(septa.folder / "case")

    assert imported(septa, septa.write("SMALL.DATA", deck().replace(old, new))).read_text() == plain


GRID = PLAIN["grid"] + "\n"
PLAN = "DX\n 48*20 /\nDY\n {n}*25 /\n"


@pytest.mark.parametrize("units", ["METRIC", "FIELD"])
@pytest.mark.parametrize("grid, size, top", [
    (PLAN + "BOX\n 1 8 1 6 1 2 /\nDZ\n 96*4 /\nBOX\n 1 8 1 6 3 4 /\nDZ\n 96*8 /\n"
     "BOX\n 1 8 1 6 1 1 /\nTOPS\n 48*1900 /\nENDBOX", [160, 150, 24], 1900),
    (GRID + "BOX\n 1 8 1 6 4 4 /\nDZ\n 48*20 /\nBOX\n 8 8 1 6 1 4 /\nDX\n 24*50 /\nENDBOX",
     [190, 150, 29], 2000),
    (GRID + "DZ\n 96* 96*5 /\nMULTIPLY\n DZ 2 /\n/\nADD\n TOPS -70 /\n/", [160, 150, 32], 1930),
    (GRID + "BOX\n 1 8 2 3 1 4 /\nMAXVALUE\n DY 5 /\n/\nENDBOX\nMINVALUE\n DZ 4 /\n/",
     [160, 110, 16], 2000),
    ("EQUALS\n 'DX' 30 /\n 'DZ' 2 1 8 1 6 1 1 /\n 'TOPS' 1800 /\n 'DZ' 7 4* 3 3 /\n/\n"
     "COPY\n DX DY /\n/", [240, 180, 18], 1800),
    ("DXV\n 4*10 4*30 /\nDYV\n 6*25 /\nDZV\n 2 4 1 5 /\nTOPS\n 48*2000 48*2002.01 /\n"
     "MULTIPLY\n DZ 3 1 8 1 6 4 4 /\n/", [160, 150, 22], 2000),
], ids=["boxes", "patches", "arithmetic", "limits", "equals", "widths"])
def test_boxes_and_operations_shape_the_grid(septa, grid, size, top, units):
    file = septa.write("GRID.DATA", deck(runspec=units, grid=grid))

    found = yaml.safe_load(imported(septa, file).read_text())["grid"]
    assert found["size"] == pytest.approx(size)
    assert found["origin"][2] == pytest.approx(-top - size[2])


def test_the_rock_shares_a_box_with_the_geometry(septa):
    results = run_deck(septa, septa.write("BOTH.DATA", deck(
        rock="EQUALS\n DZ 5 1 8 1 6 2 2 /\n PORO 0.1 /\n NTG 0.5 1 8 1 6 4 4 /\n DZ 8 /\n/",
        solution="PRESSURE\n {n}*200 /\nSWAT\n {n}*0.25 /")), "time.max_steps=1")

    pores = 160 * 150 * (3 * 0.2 + 5 * 0.1 + 3 * 0.2 + 8 * 0.2 * 0.5)
    assert results.history["reservoir.oil"][0] == pytest.approx(0.75 * pores / 1.15)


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
    ("rock", "", "EQUALS\n DY 9 1 8 1 6 4 4 /\n/", "DY varies across its own axis"),
    ("rock", "", "BOX\n 1 8 1 6 3 3 /\nTOPS\n 48*2020 /\nENDBOX", "TOPS leaves gaps"),
    ("grid", "{plan}*2000", "48*2000 48*2003 48*2007 48*2010", "TOPS leaves gaps"),
    ("grid", "{plan}*2000", "40*2000", "TOPS is not given in every cell of the top layer"),
    ("grid", "{n}*3 /", "48*3 /\nADD\n DZ 1 4* 2 2 /\n/", "ADD needs DZ in layer 2"),
    ("rock", "", "BOX\n 1 8 1 6 3 3 /\nDZ\n 40*2 /\nENDBOX", "its box has 48 cells"),
    ("rock", "", "EQUALS\n DZ 2 1 8 1 6 4 5 /\n/", "leaves the grid"),
    ("rock", "", "EQUALS\n PORO 0.1 1 2 1 6 1 4 /\n DZ 2 4* 1 1 /\n/", "Write all six"),
    ("rock", "", "ADD\n DZ -4 /\n/", "DZ holds -1"),
    ("rock", "", "COPY\n DZ PERMZ /\n/", "COPY from DZ to PERMZ"),
    ("rock", "", "MULTIREG\n DZ 2 1 M /\n/", "MULTIREG on DX, DY, DZ or TOPS"),
    ("rock", "", "EDIT\nMULTIPLY\n DZ 2 /\n/", "in the section EDIT"),
    ("schedule", "100*4 /", "9 /\nWCONPROD\n P SHUT /\n/\nTSTEP\n 9 /\nWELOPEN\n P OPEN /\n/\n"
     "TSTEP\n 9 /", "the well P is open at day 18, but has no control mode"),
    ("schedule", "ORAT", "1*", "the well P is open at day 0, but has no control mode"),
    ("schedule", "OPEN RATE", "OPEN 1*", "the well I no control mode"),
    ("schedule", "WCONINJE\n I WATER OPEN RATE 45 1* 230", "WELOPEN\n I OPEN",
     "the well I is open at day 0, but has no control mode"),
    ("schedule", "100*4 /", "40 /\nDATES\n 9 JAN 2020 /\n/", "DATES"),
    ("schedule", "RATE 45", "RATE\u00a045", "plain spaces"),
    ("rock", "", "SKIP\nNTG\n 192*0.5 /", "SKIP"),
    ("rock", "", "SKIP\n-- up to ENDSKIP\nNTG\n 192*0.5 /\nENDSKIP", "an ENDSKIP has no SKIP"),
])
def test_what_is_not_supported_is_refused_by_name(septa, part, old, new, words):
    file = septa.write("BAD.DATA", deck(**{part: PLAIN[part].replace(old, new)}))

    assert words in imported(septa, file, status=2)
    assert not (septa.folder / "case").exists()
