#!/usr/bin/python3
"""Runs three shipped cases, and draws the pictures of the README.

    scripts/draw_pictures.py build/bin/septa results/pictures docs/images

It takes a few minutes. A case whose final.h5 is already in the results folder is not run
again. Needs python3-matplotlib, python3-h5py and python3-scipy.
"""

import argparse
import subprocess
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from matplotlib import patheffects
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from scipy import ndimage

CASES = Path(__file__).resolve().parents[1] / "inputs/cases"
WIDTH = 1600  # pixels
NIGHT = "#0b0f1a"
GLOW = LinearSegmentedColormap.from_list(
    "glow", ["#eaffff", "#4cd3f0", "#1f6fd0", "#16306e", NIGHT,
             "#6b1a35", "#d8402a", "#ffab3d", "#fffbe0"], 1024)
# Finer or larger than as they are shipped.
RUNS = {
    "flapping-foil": ["parameters.n=96", "flow.advection=upwind", "time.end=4.2/frequency",
                      "grid.stretch={x: {fine: [-0.2, 8]}, y: {fine: [-1.6, 1.6]}}",
                      "output={fields: [vorticity], every: 2}"],
    "rotating-convection": ["parameters.n=40", "parameters.width=1.8", "time.end=40",
                            "precision=single", "output={fields: [T]}"],
    "regional-aquifer": ["parameters.n=200"],
}


def read(folder: Path, *names: str) -> list[Any]:
    with h5py.File(folder / "final.h5") as file:
        return [file[name][()] for name in names]


def resampled(values: np.ndarray, centres: list[np.ndarray], wanted: list[np.ndarray],
              order: int) -> np.ndarray:
    """On another rectilinear grid, by splines."""
    places = [np.interp(new, old, np.arange(len(old))) for new, old in zip(wanted, centres)]
    return ndimage.map_coordinates(values, np.meshgrid(*places, indexing="ij"), order=order,
                                   mode="nearest")


def caption(axes: Axes, text: str) -> None:
    axes.set_axis_off()
    axes.annotate(text, (0, 0), (10, 9), "axes fraction", "offset points", color="white", size=11,
                  path_effects=[patheffects.withStroke(linewidth=3, foreground=NIGHT)])


def draw_wake(folder: Path) -> Figure:
    x, y, vorticity = read(folder, "x", "y", "vorticity")
    left, right, top = -0.6, 8.4, 1.6
    wanted = [np.linspace(-top, top, 570), np.linspace(left, right, WIDTH)]
    image = resampled(np.nan_to_num(vorticity), [y, x], wanted, 3)
    foil = resampled(ndimage.gaussian_filter(np.isnan(vorticity) * 1.0, 1), [y, x], wanted, 3)
    figure = Figure(figsize=(12, 12 * 2 * top / (right - left)))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(np.tanh(np.arcsinh(image / 1.5) / 2), cmap=GLOW, vmin=-1, vmax=1, origin="lower",
                extent=(left, right, -top, top), aspect="auto")
    axes.contourf(wanted[1], wanted[0], foil, [0.35, 2], colors="#8b93a3")
    axes.contour(wanted[1], wanted[0], foil, [0.35], colors=NIGHT, linewidths=1)
    caption(axes, "flapping-foil: vorticity")
    return figure


def draw_columns(axes: Axes, folder: Path) -> None:
    """Lays level slices over each other from the bottom up, as seen obliquely from above."""
    x, y, z, temperature = read(folder, "x", "y", "z", "T")
    excess = temperature - temperature.mean(axis=(1, 2), keepdims=True)
    excess /= excess.std(axis=(1, 2), keepdims=True)
    slope = np.gradient(excess, z, y, x)
    light = (0.5 * slope[0] - 0.6 * slope[1] - 0.62 * slope[2]) / np.linalg.norm(slope, axis=0)
    light *= -np.sign(excess)
    side, turn, tilt = x[-1] - x[0], np.radians(32), np.radians(30)
    columns = 900
    rows, scale = round(columns * np.sin(tilt)), columns / side / (np.cos(turn) + np.sin(turn))
    right, away = np.meshgrid((np.arange(columns) - columns / 2) / scale,
                              (np.arange(rows) - rows / 2) / scale / np.sin(tilt))
    places = np.array([away * np.cos(turn) - right * np.sin(turn),
                       right * np.cos(turn) + away * np.sin(turn)]) / side + 0.5
    inside = np.all((places >= 0) & (places <= 1), axis=0)
    places = places[:, inside] * (len(x) - 1)
    count = round(scale * np.cos(tilt))
    image = np.broadcast_to(GLOW(0.5)[:3], (rows + count, columns, 3)).copy()
    image[:rows][inside] = 0.10, 0.12, 0.19  # the lower plate
    for row in range(count):
        height = (row + 0.5) / count
        below, share = divmod(np.interp(height, z, np.arange(len(z))) * (1 - 1e-9), 1)
        slices = (np.tensordot([1 - share, share], field[int(below):][:2], 1)
                  for field in (excess, light))
        value, lit = (ndimage.map_coordinates(level, places, order=1) for level in slices)
        cover = 0.6 * np.clip((np.abs(value) - 1.55) / 0.25, 0, 1)[:, None]
        colour = GLOW(0.5 + np.sign(value) * (0.27 + 0.15 * lit))[:, :3] * (0.35 + 0.65 * height)
        layer = image[row:row + rows]
        layer[inside] += cover * (colour - layer[inside])
    axes.imshow(image, origin="lower", interpolation="hanning")
    caption(axes, "rotating-convection: warm and cold columns")


def draw_aquifer(axes: Axes, folder: Path) -> None:
    """The sandstone, which is the lowest layer, and the river above it."""
    x, y, head, u, v = read(folder, "x", "y", "p", "u", "v")
    water = LinearSegmentedColormap.from_list("water", [NIGHT, "#14306b", "#17608c", "#1f8f93"])
    axes.imshow(head[0], cmap=water, origin="lower", extent=(0, 5000, 0, 3000),
                interpolation="bicubic")
    axes.contour(x, y, head[0], np.arange(40, 62, 0.4), colors="#4cd3f0", linewidths=0.4, alpha=0.5)
    axes.streamplot(x, y, u[0], v[0], color=(1, 1, 1, 0.3), linewidth=0.5, arrowsize=0.5)
    axes.plot(x, 1200 + 250 * np.sin(x / 700), color="#7fdcf5", linewidth=2)
    paths: Any = np.genfromtxt(folder / "particles/capture.csv", delimiter=",", names=True)
    points = np.column_stack([paths["x"], paths["y"]])
    is_joined = np.diff(paths["particle"]) == 0
    pieces = np.stack([points[:-1], points[1:]], axis=1)[is_joined]
    years = np.abs(paths["time"][1:][is_joined]) / 365
    fire = LinearSegmentedColormap.from_list("fire", ["#fffbe0", "#ffab3d", "#d8402a"])
    axes.add_collection(LineCollection(pieces, array=years, cmap=fire, norm=LogNorm(1, 400),
                                       linewidths=0.4, zorder=3))
    axes.plot(*points[0], "o", color="white", markeredgecolor=NIGHT, markersize=6, zorder=4)
    axes.set(xlim=(0, 5000), ylim=(0, 3000))
    caption(axes, "regional-aquifer: heads, and the paths to a well")


def draw_pair(results: Path) -> Figure:
    figure = Figure(figsize=(12, 4.1), facecolor=NIGHT)
    draw_columns(figure.add_axes((0, 0, 0.43, 1)), results / "rotating-convection")
    draw_aquifer(figure.add_axes((0.43, 0, 0.57, 1)), results / "regional-aquifer")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path, help="the septa to run")
    parser.add_argument("results", type=Path, help="the folder for the runs")
    parser.add_argument("images", type=Path, help="the folder for the pictures")
    arguments = parser.parse_args()
    for case, overrides in RUNS.items():
        if not (arguments.results / case / "final.h5").exists():
            settings = [word for override in overrides for word in ("--set", override)]
            subprocess.run([str(arguments.program), "run", str(CASES / f"{case}.yaml"), *settings,
                            "-o", str(arguments.results / case)], check=True)
    arguments.images.mkdir(parents=True, exist_ok=True)
    for name, figure in [("wake", draw_wake(arguments.results / "flapping-foil")),
                         ("gallery", draw_pair(arguments.results))]:
        figure.savefig(arguments.images / f"{name}.jpg", dpi=WIDTH / 12,
                       pil_kwargs={"quality": 90, "subsampling": 0, "optimize": True})


if __name__ == "__main__":
    main()
