"""A deck as OPM's parser reads it."""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, NoReturn, Optional

import numpy as np
from opm.io.deck import DeckKeyword
from opm.io.ecl_state import EclipseState
from opm.io.parser import Builtin, Parser

from .._errors import Error
from .geometry import Geometry
from .keywords import (ARRAYS, GEOMETRY, OPERATIONS, SECTIONS, SWITCHES, arrays_named,
                       is_understood, with_reason)
from .parsing import parse

MILLIDARCY = 1e-10 / 101325


@dataclass
class Units:
    """The deck's, in SI."""

    name: str
    length: float
    volume: float
    pressure: float

    @property
    def gravity(self) -> float:
        return tidy(9.80665 / self.length)

    @property
    def well_index(self) -> float:
        return 1e-3 * self.volume / (86400 * self.pressure)


METRIC = Units("metric", 1, 1, 1e5)
FIELD = Units("field", 0.3048, 0.158987294928, 6894.757293168361)


def tidy(value: float) -> float:
    """Without the rounding of a trip through SI."""
    return float(f"{value:.12g}")


class Record:
    """The items of a record by name. One without a value or a default is None."""

    def __init__(self, keyword: str, items: Any) -> None:
        self.keyword = keyword
        self.items = {item.name(): item for item in items}

    def __getitem__(self, name: str) -> Any:
        item = self.items[name]
        return item.value if item.valid else None

    def given(self, name: str) -> Any:
        """None if it is left to its default."""
        return None if self.items[name].defaulted else self[name]


class Deck:
    state: Any
    properties: Any
    active: np.ndarray  # the numbers of those cells

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise Error(f"{path} is not a file. Give the deck's .DATA file.")
        with self.blaming():
            self.parsed = parse(path)
        self.keywords: list[tuple[str, Any]] = []  # with their sections
        section = ""
        for keyword in self.parsed:
            section = keyword.name if keyword.name in SECTIONS else section
            self.keywords.append((section, keyword))
        self._refuse_stray_endskip()
        self._refuse_unknown_keywords()
        self.units = FIELD if self.has("FIELD") else METRIC
        for name in ("OIL", "WATER", "DIMENS", "GRID", "PROPS", "SOLUTION", "SCHEDULE"):
            self.require(name)
        self.shape = tuple(self.records("DIMENS")[0][axis] for axis in ("NZ", "NY", "NX"))
        with self.blaming():
            self.geometry = Geometry(self.keywords, self.shape, self.refuse)
        self._evaluate()

    @contextmanager
    def blaming(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, ValueError, IndexError, OverflowError, MemoryError) as error:
            raise Error(f"{self.path}: OPM's parser says: {str(error).strip()}") from None

    def refuse(self, complaint: str) -> NoReturn:
        raise Error(f"{self.path}: {complaint}")

    def find(self, name: str) -> Optional[Any]:
        """The last keyword of this name."""
        found = [keyword for section, keyword in self.keywords
                 if keyword.name == name and section != "SUMMARY"]
        return found[-1] if found else None

    def has(self, name: str) -> bool:
        return self.find(name) is not None

    def require(self, *names: str) -> Any:
        """The first of these that is there."""
        for name in names:
            if self.has(name):
                return self.find(name)
        self.refuse(f"it has no {' or '.join(names)}, which an oil-water deck needs. Add it.")

    def records(self, name: str) -> list[Record]:
        return [Record(name, items) for items in self.require(name)]

    def tables(self, name: str, columns: int) -> list[np.ndarray]:
        """An empty table repeats the one before, and a default lies between its neighbours."""
        found: list[np.ndarray] = []
        for record in self.require(name):
            item = record[0]
            if len(item) == 0 and found:
                found.append(found[-1])
                continue
            is_default = getattr(item, "__defaulted")
            gaps = np.reshape([is_default(n) for n in range(len(item))], (-1, columns))
            table = np.reshape(item.get_raw_data_list(), (-1, columns)).astype(float)
            for column in range(1, columns):
                known = table[~gaps[:, column]]
                if len(known) == 0:
                    self.refuse(f"{name} has only defaults in its column {column + 1}. Fill it.")
                table[:, column] = np.interp(table[:, 0], known[:, 0], known[:, column])
            found.append(table)
        return found

    def array(self, name: str, default: Optional[float] = None) -> np.ndarray:
        """In SI, indexed by layer, row and column, with the default or 0 in inactive cells."""
        values = np.full(int(np.prod(self.shape)), default or 0, float)
        if name in self.properties or default is None:
            if name not in self.properties:
                self.refuse(f"{name} is not given in every active cell. Add it.")
            with self.blaming():
                values[self.active] = (self.properties.get_int_array(name) if name.endswith("NUM")
                                       else self.properties.get_double_array(name))
        return values.reshape(self.shape)

    def _refuse_stray_endskip(self) -> None:
        """A skipped block takes its ENDSKIP with it, so one that is left can only end SKIP300."""
        switches = [keyword.name for _, keyword in self.keywords if keyword.name in SWITCHES]
        if any(name == "ENDSKIP" and last != "SKIP300"
               for last, name in zip(["", *switches], switches)):
            self.refuse("an ENDSKIP has no SKIP. A block ends at the first such word, even in a "
                        "comment. Remove one of them.")

    def _refuse_unknown_keywords(self) -> None:
        unknown = []
        for section, keyword in self.keywords:
            if not is_understood(keyword.name, section):
                unknown.append(keyword.name)
            elif keyword.name in OPERATIONS:
                names = (name for record in keyword for name in arrays_named(keyword.name, record))
                unknown += [f"{keyword.name} on {name}" for name in names
                            if name not in (*ARRAYS, *GEOMETRY) and name[:4] != "WORK"]
        if unknown:
            self.refuse("not supported, and would change the answer: "
                        f"{', '.join(map(with_reason, dict.fromkeys(unknown)))}. The importer "
                        "takes oil and water on a block-centred grid; docs/reservoirs.md lists "
                        "its keywords.")

    def _evaluate(self) -> None:
        """OPM gives arrays for the active cells alone, so a spare array is made to number them."""
        operations = " ".join(str(keyword) for _, keyword in self.keywords
                              if keyword.name in OPERATIONS)
        spares = [name for name in ("OPERNUM", "FLUXNUM", "MULTNUM")
                  if not self.has(name) and name not in operations]
        if not spares:
            self.refuse("it uses OPERNUM, FLUXNUM and MULTNUM, but the importer needs one of them "
                        "for itself. Do without one.")
        with self.blaming():
            units = self.parsed.active_unit_system(), self.parsed.default_unit_system()
            numbered = Parser().parse_string("")
            for section, keyword in self.geometry.others:
                numbered.add(keyword)
                if section == "GRID" and keyword.name == "GRID":
                    numbers = np.arange(1, np.prod(self.shape) + 1, dtype=np.int32)
                    numbered.add(DeckKeyword(getattr(Builtin(), spares[0]), numbers))
                    for name, values in self.geometry.arrays.items():
                        numbered.add(DeckKeyword(getattr(Builtin(), name), values.ravel(), *units))
            self.state = EclipseState(numbered)
            self.properties = self.state.field_props()
            self.active = self.properties.get_int_array(spares[0]) - 1
