"""DX, DY, DZ and TOPS. OPM's grid reads only the last of each, without its BOX or operations."""

from typing import Any, Callable, NoReturn

import numpy as np
from opm.io.parser import Parser

from .keywords import GEOMETRY, OPERATIONS, arrays_named

Box = list[int]  # I1, I2, J1, J2, K1, K2, from 1 and with both ends

ARITHMETIC: dict[str, Any] = {"ADD": np.add, "MULTIPLY": np.multiply, "MINVALUE": np.maximum,
                              "MAXVALUE": np.minimum}
WIDTHS = {"DXV": 2, "DYV": 1, "DZV": 0}  # with their axes


def cells_in(box: Box) -> tuple[slice, ...]:
    return tuple(slice(box[n] - 1, box[n + 1]) for n in (4, 2, 0))


def numbers_of(keyword: Any) -> np.ndarray:
    """NaN for a default."""
    item = keyword[0][0]
    values = np.array(item.get_raw_data_list(), float)
    is_default = getattr(item, "__defaulted")
    values[[n for n in np.flatnonzero(values == 0) if is_default(n)]] = np.nan
    return values


class Geometry:
    """The arrays are in the deck's units, indexed by layer, row and column."""

    def __init__(self, keywords: list[tuple[str, Any]], shape: tuple[int, ...],
                 refuse: Callable[[str], NoReturn]) -> None:
        self.refuse = refuse
        self.whole = [1, shape[2], 1, shape[1], 1, shape[0]]
        self.box = self.whole
        self.arrays = {name: np.full(shape, np.nan) for name in GEOMETRY}
        self.others: list[tuple[str, Any]] = []  # all that is left for OPM, with the sections
        for section, keyword in keywords:
            self.others += [(section, left) for left in self._follow(section, keyword)]
        self._fill_from_above()

    def _follow(self, section: str, keyword: Any) -> list[Any]:
        """Returns what is left of the keyword."""
        name = keyword.name
        is_array = name in GEOMETRY or name in WIDTHS
        if section == "SUMMARY" or not (is_array or any(
                array in GEOMETRY for record in (keyword if name in OPERATIONS else ())
                for array in arrays_named(name, record))):
            if section == "GRID" and name in ("BOX", "ENDBOX"):
                self.box = self._box(name, keyword[0], self.whole) if name == "BOX" else self.whole
            return [keyword]
        if section != "GRID":
            self.refuse(f"{name} uses the cells' sizes or tops in the section {section}, which is "
                        "not supported. Move it to GRID.")
        if not is_array:
            return self._operate(keyword)
        (self._assign if name in GEOMETRY else self._assign_widths)(name, numbers_of(keyword))
        return []

    def _box(self, name: str, record: Any, last: Box) -> Box:
        """From the last six items. Eclipse takes a default from the last box, and OPM does so
        only if all six are defaults."""
        given = [None if item.defaulted else item.value for item in list(record)[-6:]]
        box = [old if new is None else new for new, old in zip(given, last)]
        if any(given) and box != [new or edge for new, edge in zip(given, self.whole)]:
            self.refuse(f"{name} leaves out a bound that could be the last box's or the grid's. "
                        "Write all six.")
        if not all(1 <= box[n] <= box[n + 1] <= self.whole[n + 1] for n in (0, 2, 4)):
            self.refuse(f"{name} gives the box {' '.join(map(str, box))}, which is empty or "
                        "leaves the grid. Check it against DIMENS.")
        return box

    def _assign(self, name: str, values: np.ndarray) -> None:
        target = self.arrays[name][cells_in(self.box)]
        if len(values) > target.size or (len(values) < target.size and self.box != self.whole):
            self.refuse(f"{name} holds {len(values)} values, but its box has {target.size} cells. "
                        "Give one for each, or check BOX and ENDBOX.")
        given = np.flatnonzero(~np.isnan(values))
        target.flat[given] = values[given]

    def _assign_widths(self, name: str, values: np.ndarray) -> None:
        target = np.moveaxis(self.arrays[name[:2]], WIDTHS[name], -1)
        if len(values) != target.shape[-1] or np.isnan(values).any():
            self.refuse(f"{name} holds {np.count_nonzero(~np.isnan(values))} values, but the grid "
                        f"has {target.shape[-1]} cells along that axis. Give one for each.")
        target[...] = values

    def _operate(self, keyword: Any) -> list[Any]:
        """Returns the records of other arrays, with their boxes written out."""
        name = keyword.name
        if name not in ("EQUALS", "COPY", *ARITHMETIC):
            self.refuse(f"{name} on DX, DY, DZ or TOPS is not supported. Use EQUALS, COPY, ADD or "
                        "MULTIPLY with a box.")
        box, left = self.box, ""
        for record in keyword:
            box = self._box(name, record, box)
            if not (record[0].valid and record[1].valid):
                self.refuse(f"{name} has a record without its first two items. Give them.")
            arrays = arrays_named(name, record)
            if all(array in GEOMETRY for array in arrays):
                self._apply(name, arrays, record[1].value, box)
            elif any(array in GEOMETRY for array in arrays):
                self.refuse(f"COPY from {arrays[0]} to {arrays[1]} is not supported. Give "
                            f"{arrays[1]} its own values.")
            else:
                left += f"{record[0].value!r} {record[1].value!r} {' '.join(map(str, box))} /\n"
        return list(Parser().parse_string(f"{name}\n{left}/\n")) if left else []

    def _apply(self, name: str, arrays: list[str], value: Any, box: Box) -> None:
        source, target = (self.arrays[arrays[n]][cells_in(box)] for n in (0, -1))
        if name == "EQUALS":
            target[...] = value
            return
        # Lower layers may lack values, since they will take the changed ones from above.
        if np.isnan(source[0]).any():
            self.refuse(f"{name} needs {arrays[0]} in layer {box[4]}, where it has not been given "
                        "yet. Give it first.")
        target[...] = source if name == "COPY" else ARITHMETIC[name](source, value)

    def _fill_from_above(self) -> None:
        for name in GEOMETRY:
            array = self.arrays[name]
            if np.isnan(array[0]).any():
                self.refuse(f"{name} is not given in every cell of the top layer. Add it.")
            for layer in range(1, len(array)):
                above = array[layer - 1] + (self.arrays["DZ"][layer - 1] if name == "TOPS" else 0)
                np.copyto(array[layer], above, where=np.isnan(array[layer]))
        if (least := self.arrays["DZ"].min()) < 0:
            self.refuse(f"DZ holds {least:g}, but cannot be negative.")
