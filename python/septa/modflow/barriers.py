"""HFB, and the other means of NPF, as barriers."""

from typing import Any

import numpy as np

from .._errors import Error
from .aquifer import Aquifer
from .simulation import refuse

# The side of a cell that faces the next row, and the next column.
SIDES = {1: "ymin", 2: "xmax"}


def logarithmic_mean(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    is_close = np.abs(other / one - 1) < 0.005
    return np.where(is_close, (one + other) / 2,
                    (other - one) / np.log(np.where(is_close, 2, other / one)))


def mean_factors(aquifer: Aquifer, method: str,
                 conductivities: dict[int, np.ndarray]) -> list[dict]:
    """What ALTERNATIVE_CELL_AVERAGING makes of the conductances of full cells, over the usual."""
    barriers = []
    for axis, widths in ((2, aquifer.widths), (1, aquifer.lengths[:, None])):
        if aquifer.shape[axis] == 1:
            continue
        k, b, w = conductivities[axis], aquifer.heights, np.broadcast_to(widths, aquifer.shape)
        k2, b2, w2 = (np.roll(values, -1, axis) for values in (k, b, w))
        with np.errstate(all="ignore"):
            mean = {"logarithmic": logarithmic_mean(k * b, k2 * b2),
                    "amt-lmk": logarithmic_mean(k, k2) * (b + b2) / 2,
                    "amt-hmk": (w + w2) / (w / k + w2 / k2) * (b + b2) / 2}[method]
            factor = mean * (w / (k * b) + w2 / (k2 * b2)) / (w + w2)
        barriers.append({"side": SIDES[axis], "where": 1,
                         "factor": aquifer.field(np.where(np.isfinite(factor), factor, 1))})
    return barriers


def flow_barriers(hfb: Any, aquifer: Aquifer) -> list[dict]:
    periods = hfb.stress_period_data.get_data()
    given = [None if rows is None else rows.tolist() for rows in periods.values()]
    if 0 not in periods or any(rows != given[0] for rows in given):
        refuse(hfb.filename, "an HFB that changes with the stress periods")
    # Barriers on one face are in series: resistances add, and factors multiply.
    walls: dict[tuple[int, str], np.ndarray] = {}
    for one, other, value in given[0] or []:
        steps = np.subtract(other, one)
        if np.abs(steps).sum() != 1 or steps[0] != 0:
            raise Error(f"{hfb.filename}: the cells {np.add(one, 1)} and {np.add(other, 1)} are no "
                        "neighbours in a layer, which is not supported.")
        key = "factor" if value <= 0 else "conductance"
        values = walls.setdefault((int(np.abs(steps).argmax()), key),
                                  np.full(aquifer.shape, np.nan))
        cell = min(tuple(one), tuple(other))
        if np.isnan(values[cell]):
            values[cell] = abs(value)
        elif value <= 0:
            values[cell] *= -value
        else:
            values[cell] = 1 / (1 / values[cell] + 1 / value)
    return [{"side": SIDES[axis], "where": aquifer.field(~np.isnan(values)),
             key: aquifer.field(np.nan_to_num(values, nan=np.nanmax(values)))}
            for (axis, key), values in walls.items()]
