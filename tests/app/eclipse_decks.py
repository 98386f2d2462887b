"""Small oil-water decks, which between them use all that the importer follows."""

import gzip

import numpy as np

PLAIN = {
    "runspec": "METRIC",
    "grid": "DX\n {n}*20 /\nDY\n {n}*25 /\nDZ\n {n}*3 /\nTOPS\n {plan}*2000 /",
    "rock": "",
    "curves": """SWOF
 0.15 0 0.9 0.8
 0.3 0.03 0.55 0.35
 0.5 0.15 0.2 0.15
 0.8 0.5 0 0.03
 1 1 0 0 /""",
    "liquids": """DENSITY
 820 1020 1 /
PVTW
 200 1.02 4e-5 0.6 0 /
PVCDO
 200 1.15 1.2e-4 2.5 1e-4 /
ROCK
 200 5e-5 /""",
    "regions": "",
    "solution": "EQUIL\n 2000 200 2010.7 0 4* 0 /",
    "wells": """WELSPECS
 I G 1 1 1* WATER /
 P G 8 6 1* OIL /
/
COMPDAT
 I 2* 1 4 OPEN 2* 0.2 /
 P 2* 1 3 OPEN 2* 0.2 1* 1.5 /
/""",
    "schedule": """WCONPROD
 P OPEN ORAT 30 4* 170 /
/
WCONINJE
 I WATER OPEN RATE 45 1* 230 /
/
TSTEP
 100*4 /""",
}

VARIANTS = {
    "limits": {},
    "slices": {"solution": "EQUIL\n 2015 203 2007.3 0.02 /"},
    "schedule": {"schedule": """WCONPROD
 P OPEN LRAT 3* 40 1* 50 /
/
WCONINJE
 I WATER OPEN RESV 1* 40 260 /
/
TSTEP
 20*3 /
WELSPECS
 Q G 2 6 1995 OIL 3* NO /
/
COMPDAT
 Q 2* 1 2 OPEN 1* 5 /
/
WCONHIST
 Q OPEN ORAT 2 1 /
/
WELTARG
 P LRAT 36 /
/
TSTEP
 20*3 /
WELOPEN
 P SHUT 8 6 3 /
 I SHUT /
/
WPIMULT
 P 0.5 /
/
TSTEP
 10*0.2 /
WCONINJE
 Q WATER OPEN BHP 2* 205 /
/
WCONPROD
 P OPEN BHP 5* 60 /
/
DATES
 7 MAY 2020 /
/
TSTEP
 30*3 /"""},
    "regions": {
        "runspec": "METRIC\nTABDIMS\n 2 /\nFAULTDIM\n 2 /",
        "grid": "DXV\n 4*10 4*30 /\nDYV\n 6*25 /\nDZV\n 2 4 1 5 /\nTOPS\n {plan}*2000 /",
        "rock": """EQUALS
 ACTNUM 0 4 5 3 3 1 4 /
 NTG 0.6 1 8 1 6 2 2 /
 MULTZ 0.01 1 8 1 6 2 2 /
 MULTY- 0.1 1 4 4 4 1 4 /
 PORO 0 3 3 5 5 1 2 /
 MULTPV 3 8 8 1 1 1 4 /
/
FAULTS
 F 6 6 1 5 1 4 X /
/
MULTFLT
 F 0.02 /
/""",
        "curves": """SWFN
 0.15 0 0.8
 0.3 0.03 1*
 0.8 0.5 0.03
 1 1 0 /
 0.25 0 0.2
 0.6 0.1 0.05
 1 0.8 0 /
SOF2
 0 0
 0.2 0
 0.5 0.3
 0.85 0.9 /
 0 0
 0.3 0
 0.75 1 /""",
        "regions": "SATNUM\n 96*1 96*2 /",
        "solution": "PRESSURE\n {n}*200 /\nSWAT\n 96*0.2 96*0.3 /"},
    "field": {
        "runspec": "FIELD",
        "liquids": """DENSITY
 50 64 0.06 /
PVTW
 200 1.02 3e-6 0.6 0 /
PVDO
 100 1.2 1.5
 190 1.19 1.55
 400 1.18 1.7 /
ROCK
 200 4e-6 /""",
        "schedule": """WCONPROD
 P OPEN RESV 4* 8 120 /
/
WCONINJE
 I WATER OPEN BHP 2* 260 /
/
TSTEP
 100*3 /"""},
}


def deck(**changes):
    """8 x 6 x 4 cells of uneven permeability."""
    parts = {**PLAIN, **changes}
    k = 200 * np.exp(np.sin(np.arange(192) * 1.7) + np.cos(np.arange(192) * 0.11))
    rock = "PERMX\n" + "\n".join(f" {value:.4g}" for value in k) + """ /
COPY
 PERMX PERMY /
 PERMX PERMZ /
/
MULTIPLY
 PERMZ 0.1 /
/
PORO
 192*0.2 /"""
    return "\n".join([
        "RUNSPEC\nDIMENS\n 8 6 4 /\nOIL\nWATER\nSTART\n 1 JAN 2020 /\nWELLDIMS\n 3 4 1 3 /",
        "UNIFOUT", parts["runspec"], "GRID", parts["grid"], rock, parts["rock"], "PROPS",
        parts["curves"], parts["liquids"], "REGIONS", parts["regions"], "SOLUTION",
        parts["solution"],
        "SUMMARY\nFOPT\nFWPT\nFWIT\nFPR\nFOIP\nWBHP\n/\nWOPR\n/\nWWPR\n/", "SCHEDULE",
        parts["wells"], parts["schedule"], "END\n"]).format(n=192, plan=48)


def write_spe10_cut(folder, deck_file, fields, spacing, days):
    """SPE10's deck with every so many of its cells along each axis, enlarged to fill the gaps."""
    def sampled(name):
        values = np.array(gzip.open(fields / name, "rt").read().split(), float)
        return values.reshape(-1, 85, 220, 60)[:, ::spacing[2], ::spacing[1], ::spacing[0]]

    def written(**arrays):
        return "".join(f"{name}\n" + "\n".join(map(str, values.ravel())) + " /\n"
                       for name, values in arrays.items())

    k, (porosity,) = sampled("spe_perm.dat.gz"), sampled("spe_phi.dat.gz")
    nz, ny, nx = porosity.shape
    text = deck_file.read_text()
    grid = written(DXV=np.full(nx, 1200 / nx), DYV=np.full(ny, 2200 / ny),
                   DZV=np.full(nz, 170 / nz), TOPS=np.full(nx * ny, 12000), PORO=porosity,
                   PERMX=k[0], PERMY=k[1], PERMZ=k[2])
    text = (text[:text.index("DX\n")] + grid + text[text.index("EDIT\n"):text.index("TSTEP\n")]
            + f"TSTEP\n {days} /\nEND\n")
    for old, new in {"CPR\n /\n": "", " 60 220 85 ": f" {nx} {ny} {nz} ",
                     " 60 220 ": f" {nx} {ny} ", " 60 1 ": f" {nx} 1 ", " 1 220 ": f" 1 {ny} ",
                     " 30 110 ": f" {nx // 2} {ny // 2} ", " 1 85 OPEN": f" 1 {nz} OPEN"}.items():
        text = text.replace(old, new)
    (folder / "CUT.DATA").write_text(text)
    return folder / "CUT.DATA"
