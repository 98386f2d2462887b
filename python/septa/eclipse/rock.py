"""The grid of a deck, and what fills it. The deck counts its layers down, and a case counts up."""

from typing import Any

import numpy as np

from .deck import MILLIDARCY, Deck, tidy

SIDES = {"X": "xmax", "X-": "xmin", "Y": "ymax", "Y-": "ymin", "Z": "zmin", "Z-": "zmax"}


def are_equal(values: np.ndarray, others: Any, size: float = 0) -> bool:
    return bool(np.allclose(values, others, rtol=1e-9 if size == 0 else 0, atol=1e-6 * size))


class Rock:
    def __init__(self, deck: Deck) -> None:
        self.deck = deck
        length = deck.units.length
        self.dx, self.dy = self._widths("DX", 2), self._widths("DY", 1)
        with deck.blaming():
            volumes = deck.state.grid().getCellVolume().reshape(deck.shape)
            self.depths = deck.state.grid().getCellDepth().reshape(deck.shape) / length
        self.dz = volumes / length**3 / self.dx / self.dy[:, None]
        pores = deck.array("PORV")
        self.porosity = np.divide(pores, volumes, out=np.zeros(deck.shape), where=volumes > 0)
        self.active = self.porosity > 0
        is_thin = volumes <= 0
        for name in ("MINPV", "MINPORV"):
            if deck.has(name):
                is_thin |= self.active & (pores < deck.require(name)[0][0].get_SI(0))
        self.active &= ~is_thin
        if not self.active.any():
            deck.refuse("no cell is active and has pore volume. Check ACTNUM, PORO and MINPV.")
        if deck.has("PINCH"):
            is_thin |= ~self.active & (self.dz * length <= deck.require("PINCH")[0][0].get_SI(0))
            if is_thin[1:-1].any():
                deck.refuse("PINCH would join cells across those that are left out, which is not "
                            "supported. Remove it, or keep those cells.")

    def value(self, array: np.ndarray) -> Any:
        """A field value: one number, if the active cells agree."""
        used = array[self.active]
        return tidy(used[0]) if are_equal(used, used[0]) else np.ascontiguousarray(array[::-1])

    def centre(self, column: int, row: int, layer: int) -> list[float]:
        return [tidy(self.dx[:column].sum() + self.dx[column] / 2),
                tidy(self.dy[:row].sum() + self.dy[row] / 2),
                tidy(-self.depths[layer, row, column])]

    def grid(self) -> dict:
        tops, bottoms = self.depths - self.dz / 2, self.depths + self.dz / 2
        height = float(self.dz.max())
        # OPM stacks the layers under the first, whatever TOPS says. Its rounding is let pass.
        gaps = np.abs(self.deck.geometry.arrays["TOPS"] - tops)
        if (gaps > 0.005 * self.dz.sum(axis=0))[self.active].any():
            self.deck.refuse("TOPS leaves gaps between layers, or lets them overlap, which is not "
                             "supported. Give TOPS for the top layer alone, and fill gaps with "
                             "inactive layers.")
        surfaces = -np.concatenate([tops[:1], bottoms])
        widths = {"x": self.dx, "y": self.dy}
        grid: dict[str, Any] = {"cells": list(self.deck.shape[::-1])}
        if are_equal(surfaces, surfaces[:, :1, :1], height) and self.dz.min() > 0:
            widths["z"] = self.dz[::-1, 0, 0]
            grid["origin"] = [0, 0, tidy(surfaces[-1, 0, 0])]
        else:
            grid["layers"] = {"top": surfaces[0], "bottoms": list(surfaces[1:])}
        listed = {axis: [float(f"{width:.10g}") for width in own] for axis, own in widths.items()}
        grid["size"] = [tidy(sum(own)) for own in listed.values()]
        stretch = {axis: {"widths": own} for axis, own in listed.items() if len(set(own)) > 1}
        if stretch:
            grid["stretch"] = stretch
        if not self.active.all():
            grid["active"] = self.active[::-1].astype(np.uint8)
        return grid

    def properties(self) -> dict:
        net = self.deck.array("NTG", 1)
        kx, ky, kz = (self.deck.array("PERM" + axis) / MILLIDARCY for axis in "XYZ")
        found = {"permeability": [self.value(k) for k in (net * kx, net * ky, kz)],
                 "porosity": self.value(self.porosity)}
        barriers = [{"side": SIDES[side], "where": 1, "factor": self.value(factors)}
                    for side, factors in self._multipliers().items()
                    if not are_equal(factors[self.active], 1)]
        return {**found, "barriers": barriers} if barriers else found

    def _widths(self, name: str, axis: int) -> np.ndarray:
        lines = np.moveaxis(self.deck.geometry.arrays[name], axis, -1)
        widths = lines[0, 0]
        if not are_equal(lines, widths):
            self.deck.refuse(f"{name} varies across its own axis, so the cells form no "
                             f"rectilinear grid. Give {name}V.")
        if not (widths > 0).all():
            self.deck.refuse(f"{name} holds {widths.min():g}, but must be positive.")
        return widths

    def _multipliers(self) -> dict[str, np.ndarray]:
        """Of the transmissibilities, by the side of the cell."""
        deck = self.deck
        factors = {side: deck.array("MULT" + side, 1) for side in SIDES}
        faults = {record[0].value: record[1].value for _, keyword in deck.keywords
                  if keyword.name == "MULTFLT" for record in keyword}
        for fault, factor in faults.items():
            with deck.blaming():
                faces = deck.state.faultFaces(fault)
            for column, row, layer, side in faces:
                factors[side.rstrip("+")][layer, row, column] *= factor
        # Eclipse's correction for dip: the centres of two cells lie further apart than in plan.
        for side, axis, widths in (("X", 2, self.dx), ("Y", 1, self.dy[:, None])):
            slopes = np.diff(self.depths, axis=axis) / ((widths[1:] + widths[:-1]) / 2)
            np.moveaxis(factors[side], axis, 0)[:-1] /= 1 + np.moveaxis(slopes, axis, 0)**2
        return factors
