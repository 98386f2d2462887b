"""Times Septa as Python drives it.

    PYTHONPATH=build/python /usr/bin/python3 bench/python_client.py [--device gpu] [--edge N]
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

import numpy as np

import septa

HELD = {"xmin": {"value": 1}, "xmax": {"value": 0}}


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def solve_again(conductivity: str) -> float:
    case = {"parameters": {"k": 1}, "grid": {"cells": [64, 64], "size": [1, 1]},
            "scalars": {"T": {"conductivity": conductivity, "source": 1, "boundaries": HELD}},
            "output": {"probes": {"a": [0.3, 0.4]}}}
    simulation = septa.Simulation(case, "cpu").solve()
    return float(np.median([seconds(lambda: simulation.set("parameters.k", k).solve().summary)
                            for k in np.linspace(1, 2, 200)]))


def long_run(device: str) -> tuple[float, float]:
    """The time loop from Python, and from the command line."""
    with tempfile.TemporaryDirectory() as folder:
        case = Path(folder) / "cavity.yaml"
        case.write_text("grid: {cells: [128, 128], size: [1, 1]}\n"
                        "flow: {model: navier-stokes, viscosity: 0.001,"
                        " boundaries: {ymax: {velocity: [1, 0]}}}\n"
                        "time: {end: 20}\noutput: {fields: [], report: false}\n")
        own, command = [], []
        for _ in range(5):
            own.append(septa.run(case, device=device).summary["seconds"]["stepping"])
            subprocess.run([sys.executable, "-m", "septa", "run", case, "-o", f"{folder}/out",
                            "--device", device, "--overwrite", "--quiet"], check=True)
            command.append(septa.open(f"{folder}/out").summary["seconds"]["stepping"])
        return min(own), min(command)


def plate(cells: list[int], conductivity: str = "exp(log_k)") -> dict[str, Any]:
    return {"grid": {"cells": cells, "size": [1] * len(cells)},
            "scalars": {"T": {"conductivity": conductivity, "boundaries": HELD}},
            "output": {"probes": {"a": [0.3] * len(cells), "b": [0.6] * len(cells)}}}


def aquifer(is_unconfined: bool) -> dict[str, Any]:
    return {"grid": {"cells": [128, 128, 3], "size": [900, 600],
                     "layers": {"top": "40 - 0.004*x", "bottoms": ["22 + 0.003*y", 12, 0]}},
            "flow": {"model": "darcy", "permeability": "5*exp(log_k)", "recharge": 1e-3,
                     "unconfined": is_unconfined,
                     "fixed": [{"name": "lake", "where": "x > 880", "pressure": 27}],
                     "wells": [{"name": "W", "at": [310, 420], "radius": 0.1, "rate": -300}]},
            "output": {"probes": {"a": [270, 370, 8], "b": [600, 100, 8]}}}


def gradient(case: dict[str, Any], device: str) -> tuple[float, float]:
    """A gradient by every cell, and a solve for new values in them."""
    log_k = np.random.default_rng(0).normal(size=case["grid"]["cells"][::-1])
    simulation = septa.Simulation(case, device, {"fields.log_k": log_k})
    field = "p" if "flow" in case else "T"
    weights = {f"a.{field}": 1, f"b.{field}": -2}
    backward, forward = [], []
    for _ in range(5):
        forward.append(seconds(lambda: simulation.set("fields.log_k", log_k).solve()))
        backward.append(seconds(lambda: simulation.gradient(weights, wrt="log_k")))
    return min(backward), min(forward)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--edge", type=int, default=96, help="of the gradient's 3-D grid")
    options = parser.parse_args()
    for conductivity in ("k", "1 + k*x*y"):
        print(f"set and solve 64², conductivity {conductivity}: "
              f"{1e3 * solve_again(conductivity):.2f} ms")
    cases = {"64²": plate([64, 64]), "512²": plate([512, 512]),
             f"{options.edge}³": plate([options.edge] * 3),
             "256², nonlinear": plate([256, 256], "exp(log_k)*(1 + T^2)"),
             "a confined aquifer": aquifer(False), "an unconfined one": aquifer(True)}
    for name, case in cases.items():
        backward, forward = gradient(case, options.device)
        print(f"gradient on {name}: {backward:.4f} s, {backward / forward:.2f} of a solve")
    own, command = long_run(options.device)
    print(f"a long run: {own:.2f} s, {own / command:.3f} of the command line's")


if __name__ == "__main__":
    main()
