#!/usr/bin/python3
"""Solves the shipped case river-aquifer with Septa and with MODFLOW 6, and compares them.

The MODFLOW model is built here from the case's description, not from Septa's results. Exits with 1
if a head differs by more than 1e-6 of the range of the heads.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterable

import h5py
import numpy as np

LAYER = 10.0
RECHARGE = 0.0004
WELL_RADIUS = 0.2
# Cells (i, j, k) at which `septa verify river-aquifer` holds MODFLOW's heads, for 100 columns.
SAMPLES = [(30, 20, 2), (70, 60, 0), (0, 79, 4), (10, 70, 4), (25, 52, 4), (60, 33, 3), (99, 0, 0),
           (5, 5, 1)]


class Aquifer:
    """Arrays are [k, j, i], with k = 0 at the bottom and j = 0 at the lowest y."""

    def __init__(self, columns: int) -> None:
        self.width = 5000 / columns
        self.shape = (5, round(0.8 * columns), columns)
        k, j, i = np.indices(self.shape)
        self.x, self.y, self.z = (i + 0.5) * self.width, (j + 0.5) * self.width, (k + 0.5) * LAYER
        self.conductivity = 8 * np.exp(2 * np.sin(self.x / 310 + self.z / 7) * np.cos(self.y / 270)
                                       + np.sin((self.x + self.y) / 140 + self.z / 3))

    def name(self, k: int, j: int, i: int) -> str:
        """MODFLOW counts layers from the top and rows from the highest y."""
        return f"{self.shape[0] - k} {self.shape[1] - j} {i + 1}"

    def rows(self, where: np.ndarray, *columns: np.ndarray) -> list[str]:
        return [" ".join([self.name(*cell), *(f"{column[cell]:.17g}" for column in columns)])
                for cell in zip(*np.nonzero(where))]

    def bore(self, x: float, y: float, layers: Iterable[int]) -> list[tuple[str, float]]:
        """Each cell of a well, with its index by Peaceman's formula for a square cell."""
        j, i = int(y // self.width), int(x // self.width)
        logarithm = np.log(0.14 * np.sqrt(2) * self.width / WELL_RADIUS)
        return [(self.name(k, j, i), 2 * np.pi * self.conductivity[k, j, i] * LAYER / logarithm)
                for k in layers]


def block(name: str, *lines: str) -> str:
    return "\n".join([f"BEGIN {name}", *lines, f"END {name.split()[0]}", ""])


def array(name: str, values: np.ndarray) -> str:
    return f"{name}\nINTERNAL\n" + "\n".join(f"{value:.17g}" for value in values[::-1, ::-1].flat)


def listed(rows: list[str]) -> str:
    return block("DIMENSIONS", f"MAXBOUND {len(rows)}") + block("PERIOD 1", *rows)


def packages(aquifer: Aquifer) -> dict[str, str]:
    x, y, conductivity = aquifer.x, aquifer.y, aquifer.conductivity
    ones = np.ones(aquifer.shape)
    area = aquifer.width**2 * ones
    top = aquifer.z > 4 * LAYER
    river = top & (abs(y - 2000 - 600 * np.sin(x / 800)) < 60)
    ditch = top & (abs(x - 500) < 50) & (y > 2800)
    # A head on a side is half a cell away, and a well at a set pressure is a head behind its index.
    heads = aquifer.rows(x > 5000 - aquifer.width, 60 * ones, 2 * conductivity * LAYER)
    heads += [f"{cell} 56 {index:.17g}" for cell, index in aquifer.bore(3510, 3010, [1, 0])]
    town = aquifer.bore(1510, 1010, [3, 2, 1])
    layers, rows, columns = aquifer.shape
    return {
        "dis": block("DIMENSIONS", f"NLAY {layers}", f"NROW {rows}", f"NCOL {columns}")
        + block("GRIDDATA", f"DELR\nCONSTANT {aquifer.width}", f"DELC\nCONSTANT {aquifer.width}",
                "TOP\nCONSTANT 50", "BOTM LAYERED", *(f"CONSTANT {z}" for z in range(40, -1, -10))),
        "npf": block("GRIDDATA", "ICELLTYPE\nCONSTANT 0", array("K", conductivity),
                     array("K33", conductivity / 10)),
        "ic": block("GRIDDATA", "STRT\nCONSTANT 62"),
        "rch": listed(aquifer.rows(top, RECHARGE * ones)),
        "riv": listed(aquifer.rows(river, 66 - x / 1000, 0.01 * area, 65 - x / 1000)),
        "drn": listed(aquifer.rows(ditch, 64 * ones, 0.05 * area)),
        "ghb": listed(heads),
        "maw": block("DIMENSIONS", "NMAWWELLS 1")
        + block("PACKAGEDATA", f"1 {WELL_RADIUS} 0 62 SPECIFIED {len(town)}")
        + block("CONNECTIONDATA", *(f"1 {n + 1} {cell} 40 10 {index:.17g} 0"
                                    for n, (cell, index) in enumerate(town)))
        + block("PERIOD 1", "1 RATE -4000"),
        "oc": block("OPTIONS", "HEAD FILEOUT heads.bin") + block("PERIOD 1", "SAVE HEAD LAST"),
    }


def write_modflow(aquifer: Aquifer, folder: Path) -> None:
    files = packages(aquifer)
    files["nam"] = block("PACKAGES", *(f"{kind}6 model.{kind}" for kind in files))
    files["tdis"] = block("DIMENSIONS", "NPER 1") + block("PERIODDATA", "1 1 1")
    files["ims"] = (block("NONLINEAR", "OUTER_DVCLOSE 1e-7", "OUTER_MAXIMUM 200")
                    + block("LINEAR", "INNER_MAXIMUM 1000", "INNER_DVCLOSE 1e-8",
                            "INNER_RCLOSE 1e-5", "LINEAR_ACCELERATION CG",
                            "RELAXATION_FACTOR 0.97"))
    for kind, text in files.items():
        (folder / f"model.{kind}").write_text(text)
    (folder / "mfsim.nam").write_text(
        block("TIMING", "TDIS6 model.tdis") + block("MODELS", "GWF6 model.nam model")
        + block("EXCHANGES") + block("SOLUTIONGROUP 1", "IMS6 model.ims model"))


def read_heads(path: Path, shape: tuple[int, int, int]) -> np.ndarray:
    layer = np.dtype([("header", "V52"), ("heads", "<f8", shape[1:])])
    return np.fromfile(path, layer)["heads"][::-1, ::-1]


def seconds_of(command: list[str], folder: Path) -> float:
    started = time.perf_counter()
    process = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{process.stdout}{process.stderr}")
    return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--septa", default=Path(__file__).parents[1] / "build/bin/septa", type=Path)
    parser.add_argument("--mf6", default="mf6", help="MODFLOW 6; conda-forge has it as modflow6")
    parser.add_argument("--columns", default=100, type=int, help="cells along x, a multiple of 5")
    parser.add_argument("--samples", action="store_true", help="print the heads that verify holds")
    options = parser.parse_args()

    aquifer = Aquifer(options.columns)
    case = Path(__file__).resolve().parents[1] / "inputs/cases/river-aquifer.yaml"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_modflow(aquifer, folder)
        theirs = seconds_of([options.mf6], folder)
        ours = seconds_of([str(options.septa.resolve()), "run", str(case), "-o", "out", "--set",
                           f"parameters.n={options.columns}"], folder)
        expected = read_heads(folder / "heads.bin", aquifer.shape)
        with h5py.File(folder / "out/final.h5") as results:
            difference = np.abs(results["p"][()] - expected).max() / np.ptp(expected)

    print(f"{expected.size} cells, heads from {expected.min():.9f} to {expected.max():.9f}")
    for i, j, k in SAMPLES if options.samples else []:
        print(f"head in cell ({i}, {j}, {k}): {expected[k, j, i]:.9f}")
    print(f"largest difference: {difference:.1e} of the range")
    print(f"whole runs: Septa {ours:.2f} s, MODFLOW {theirs:.2f} s")
    return 0 if difference <= 1e-6 else 1


if __name__ == "__main__":
    sys.exit(main())
