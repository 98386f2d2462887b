#!/usr/bin/python3
"""Runs a few shipped cases, and sets a picture of each side by side for the README.

    scripts/draw_gallery.py build/bin/septa docs/images/gallery.png

Needs python3-matplotlib and python3-h5py.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.image import imread

from draw_convection import save_with_palette

CASES = Path(__file__).resolve().parents[1] / "inputs/cases"
WIDTH = 1440  # pixels
# The case, a file of its pictures/, and what that shows.
PANELS = [
    ("heat-sink", "T", "temperature"),
    ("heated-cavity", "velocity", "speed"),
    ("geothermal-doublet", "T-z", "temperature after 40 years"),
]


def picture_of(program: Path, case: str, name: str) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([str(program), "run", str(CASES / f"{case}.yaml"), "-o", folder], check=True)
        return imread(Path(folder) / "pictures" / f"{name}.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the septa to run")
    parser.add_argument("picture", type=Path, help="the PNG file to write")
    arguments = parser.parse_args()

    pictures = [picture_of(arguments.program, case, name) for case, name, _ in PANELS]
    aspects = [picture.shape[1] / picture.shape[0] for picture in pictures]
    figure = Figure(figsize=(12, 12 / sum(aspects) + 0.3), dpi=WIDTH / 12, layout="constrained")
    row = figure.subplots(1, len(PANELS), width_ratios=aspects)
    for axes, picture, (case, _, shown) in zip(row, pictures, PANELS):
        axes.imshow(picture, interpolation="hanning")
        axes.set_title(f"{case}: {shown}", loc="left", fontsize=11)
        axes.set_axis_off()
    save_with_palette(figure, arguments.picture)


if __name__ == "__main__":
    main()
