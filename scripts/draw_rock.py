#!/usr/bin/env python3
"""Writes inputs/cases/rock.txt: 40³ voxels of overlapping round grains, with 1 in the pores."""

from pathlib import Path

import numpy as np

EDGE = 40
GRAIN_RADIUS = 7
POROSITY = 0.35


def main() -> None:
    random = np.random.default_rng(7)
    centres = np.moveaxis(np.indices([EDGE] * 3), 0, -1) + 0.5
    is_pore = np.ones([EDGE] * 3, dtype=bool)
    while is_pore.mean() > POROSITY:
        grain = random.uniform(-GRAIN_RADIUS, EDGE + GRAIN_RADIUS, 3)
        is_pore &= np.linalg.norm(centres - grain, axis=-1) > GRAIN_RADIUS
    np.savetxt(Path(__file__).parents[1] / "inputs/cases/rock.txt", is_pore.reshape(-1, EDGE), "%d")


if __name__ == "__main__":
    main()
