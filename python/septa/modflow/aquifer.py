"""A model's cells. Arrays here are in MODFLOW's order: by layer, row and column."""

from typing import Any, Union

import numpy as np

from .._errors import Error
from .simulation import data, package, refuse

Value = Union[float, np.ndarray, str]


def by_layer(values: dict[int, float]) -> Value:
    """An expression with a value for each layer. The last is also that of all others."""
    *upper, (_, last) = values.items()
    terms = [f"layer == {n + 1} ? {value!r} : " for n, value in upper if value != last]
    return "".join(terms) + repr(last) if terms else last


class Aquifer:
    def __init__(self, model: Any) -> None:
        dis = package(model, "dis")
        self.file = dis.filename
        self.shape = (int(data(dis, "nlay")), int(data(dis, "nrow")), int(data(dis, "ncol")))
        self.widths = np.asarray(data(dis, "delr"), float).ravel()
        self.lengths = np.asarray(data(dis, "delc"), float).ravel()
        self.areas = np.outer(self.lengths, self.widths)
        is_turned = data(dis, "angrot", 0) != 0
        self.origin = [0.0 if is_turned else float(data(dis, name, 0))
                       for name in ("xorigin", "yorigin")]
        domain = self.array(dis, "idomain", 1)
        self.active = domain > 0
        self.surfaces = np.concatenate([np.reshape(data(dis, "top"), (1, *self.shape[1:])),
                                        self.array(dis, "botm")]).astype(float)
        if (bad := np.argwhere(self.active & ~(self.heights > 0))).size:
            raise Error(f"{self.file}: the active cell {bad[0] + 1} has no thickness.")
        self.passes = self._between_active(domain < 0)
        self._mend_surfaces()

    @property
    def heights(self) -> np.ndarray:
        return self.surfaces[:-1] - self.surfaces[1:]

    @property
    def volumes(self) -> np.ndarray:
        return self.heights * self.areas

    def array(self, owner: Any, name: str, default: Any = None) -> np.ndarray:
        values = data(owner, name, default)
        if values is None:
            raise Error(f"{owner.filename}: {name.upper()} is missing.")
        if np.ndim(values) == 0:
            return np.full(self.shape, float(values))
        return np.array(values, float).reshape(self.shape)

    def _between_active(self, passes: np.ndarray) -> np.ndarray:
        """The cells with an IDOMAIN of -1 that join two active ones."""
        joined = passes.copy()
        for order in (slice(None), slice(None, None, -1)):
            reached = np.zeros(self.shape[1:], bool)
            for active, through, result in zip(self.active[order], passes[order], joined[order]):
                reached = active | (reached & through)
                result &= reached
        return joined

    def _mend_surfaces(self) -> None:
        """MODFLOW lets inactive cells have any elevations, and here each needs a thickness."""
        typical = float(np.median(self.heights[self.active]))
        usual = [np.median(top[active]) if active.any() else np.nan
                 for top, active in zip(self.surfaces, self.active)]
        layers = self.shape[0]
        first = np.where(self.active.any(0), self.active.argmax(0), 0)
        last = np.where(self.active.any(0), layers - self.active[::-1].argmax(0), 0)
        is_broken = ~(self.heights > 1e-3 * typical) | (self.heights > 1e4 * typical)
        needs_mending = (is_broken & ~self.active & ~self.passes).any(0)
        self.surfaces[0][needs_mending & (last == 0)] = np.nanmax(usual)
        for layer in range(layers):
            below = needs_mending & (layer >= last)
            self.surfaces[layer + 1][below] = self.surfaces[layer][below] - typical
            upward = layers - 1 - layer
            above = needs_mending & (upward < first)
            self.surfaces[upward][above] = self.surfaces[upward + 1][above] + typical
        closed = ~self.active & ~self.passes & (self.heights < 1e-6 * np.abs(self.surfaces).max(0))
        if (bad := np.argwhere(closed | (self.heights < 0))).size:
            refuse(self.file, f"the inactive cell {tuple((bad[0] + 1).tolist())}, which has no "
                   "thickness and parts two active ones,")

    def field(self, values: np.ndarray) -> Value:
        """A field value of the case: as short as the active cells allow."""
        used = self.active | self.passes
        if np.ptp(values[used].astype(float)) == 0:
            return float(values[used][0])
        layers = [np.unique(layer[cells]) for layer, cells in zip(values, used)]
        if self.shape[0] <= 6 and all(len(found) == 1 for found in layers):
            return by_layer({n: float(found[0]) for n, found in enumerate(layers)})
        return np.where(used, values, values[used][0])[::-1, ::-1].astype(float)

    @staticmethod
    def plan(values: np.ndarray) -> Value:
        """The same for a value in each column."""
        return float(values.flat[0]) if np.ptp(values) == 0 else values[::-1].astype(float)

    def grid(self) -> dict:
        grid: dict[str, Any] = {"cells": list(self.shape[::-1]),
                                "size": [float(self.widths.sum()), float(self.lengths.sum())]}
        if any(self.origin):
            grid["origin"] = self.origin
        axes = {"x": self.widths, "y": self.lengths[::-1]}
        if stretch := {name: {"widths": cells.tolist()} for name, cells in axes.items()
                       if np.ptp(cells)}:
            grid["stretch"] = stretch
        top, *bottoms = map(self.plan, self.surfaces)
        grid["layers"] = {"top": top, "bottoms": bottoms}
        if not (used := self.active | self.passes).all():
            grid["active"] = used[::-1, ::-1].astype(float)
        return grid
