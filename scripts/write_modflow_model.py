#!/usr/bin/env python3
"""Writes a steady, heterogeneous, unconfined MODFLOW 6 model, for survey_modflow.py to time.

    scripts/write_modflow_model.py FOLDER [CELLS ALONG A SIDE]

It has four layers, and by default a million cells. Needs FloPy.
"""

import sys

import flopy
import numpy as np


def write(folder: str, n: int) -> None:
    width = 10000 / n
    y, x = (np.indices((n, n)) + 0.5) * width
    layer = np.arange(1, 5)[:, None, None]
    noise = np.random.default_rng(1).uniform(-1, 1, (4, n, n))
    k = 6 * np.exp(1.5 * np.sin(x / 410 + layer) * np.cos(y / 370)
                   + np.sin((x + y) / 140 + 2 * layer) + 0.5 * noise)
    bottoms = [62 + 8 * np.sin(x / 900) * np.cos(y / 1100), 40 + 6 * np.sin(x / 1300),
               15 + 5 * np.cos(y / 800), -20]
    river = np.argwhere(np.abs(y - 5000 - 1500 * np.sin(x / 1600)) < max(40, width))

    mf6 = flopy.mf6
    simulation = mf6.MFSimulation(sim_ws=folder, verbosity_level=0)
    mf6.ModflowTdis(simulation)
    mf6.ModflowIms(simulation, complexity="moderate", outer_dvclose=1e-4, inner_dvclose=1e-5,
                   outer_maximum=500, inner_maximum=200, linear_acceleration="bicgstab")
    model = mf6.ModflowGwf(simulation, modelname="aquifer", newtonoptions="newton under_relaxation")
    mf6.ModflowGwfdis(model, nlay=4, nrow=n, ncol=n, delr=width, delc=width, top=110, botm=bottoms)
    mf6.ModflowGwfic(model, strt=80)
    mf6.ModflowGwfnpf(model, icelltype=1, k=k, k33=0.1, k33overk=True)
    mf6.ModflowGwfrcha(model, recharge=3e-4)
    mf6.ModflowGwfchd(model, stress_period_data=[((2, row, n - 1), 50) for row in range(n)])
    mf6.ModflowGwfriv(model, stress_period_data=[
        ((1, row, column), 62 - x[row, column] / 1000, 0.06 * width**2, 60 - x[row, column] / 1000)
        for row, column in river])
    simulation.write_simulation(silent=True)


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    write(sys.argv[1], int(sys.argv[2]) if len(sys.argv) == 3 else 500)
