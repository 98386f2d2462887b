#!/usr/bin/python3
"""Draws the temperature of the shipped convection case, for the README.

    scripts/run
    scripts/draw_convection.py results/convection/final.h5 docs/images/convection.png

Needs python3-matplotlib and python3-h5py.
"""

import argparse
import io
from pathlib import Path

import h5py
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

WIDTH = 1440  # pixels
# The plates are at ±0.5, but only their thin layers come near that. The plumes are much milder.
COLOUR_LIMIT = 0.25


def draw(final_state: Path) -> Figure:
    with h5py.File(final_state) as file:
        width, depth = file["x_faces"][-1], file["y_faces"][-1]
        y, temperature = file["y"][:], file["T"][:]
    # The cells are stretched along y, but an image needs even rows.
    rows = np.linspace(0, depth, 4 * len(y))
    image = np.column_stack([np.interp(rows, y, column) for column in temperature.T])
    figure = Figure(figsize=(1, depth / width), dpi=WIDTH)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.imshow(image, origin="lower", extent=(0, width, 0, depth), interpolation="bicubic",
                cmap="inferno", vmin=-COLOUR_LIMIT, vmax=COLOUR_LIMIT)
    return figure


def save_with_palette(figure: Figure, picture: Path) -> None:
    """A colour map has 256 colours, so a palette makes the file smaller and looks the same."""
    full_colour = io.BytesIO()
    figure.savefig(full_colour, format="png")
    Image.open(full_colour).convert("RGB").quantize(256).save(picture, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("final_state", type=Path, help="the final.h5 of a run")
    parser.add_argument("picture", type=Path, help="the PNG file to write")
    arguments = parser.parse_args()
    save_with_palette(draw(arguments.final_state), arguments.picture)


if __name__ == "__main__":
    main()
