"""A case in which cell (i, j, k) holds i + 100 j + 10000 k for ever."""

import numpy as np

SHAPES = [(3, 5, 7), (3, 5), (3,), (1, 5, 1)]
MASK = "grid.active=abs(x - 1.5) + abs(y - 2.5) + abs(z - 3.5) > 0.1"  # all but cell (1, 2, 3)


def number_at(x, y=0, z=0):
    return np.floor(x) + 100 * np.floor(y) + 10000 * np.floor(z)


def numbered_case(cells):
    terms = ["floor(x)", "100*floor(y)", "10000*floor(z)"][:len(cells)]
    return f"""
        grid: {{cells: {list(cells)}, size: {list(cells)}}}
        scalars:
          T:
            conductivity: 0
            initial: {" + ".join(terms)}
        time: {{end: 1, step: 0.5}}
    """
