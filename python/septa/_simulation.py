"""A simulation that stays in memory between calls."""

from __future__ import annotations

import json
import math
import numbers
from functools import partial
from typing import TYPE_CHECKING, Any, Iterator, Mapping, Optional, Union

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._case import Array, Case, device_of, draft_of, edited, numbers_of, text_of
from ._errors import Error
from ._progress import progress_bar
from ._result import TABLES, VELOCITIES, FinalState, Result

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


def _table(columns: dict[str, Array]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(columns)


def _history(parts: list[tuple[list[str], Array]]) -> pd.DataFrame:
    import pandas as pd

    tables = [pd.DataFrame(values.reshape(-1, len(names)), columns=names)
              for names, values in parts]
    return pd.concat(tables, ignore_index=True).astype({"step": int}) if tables else pd.DataFrame()


def _number(value: Any, what: str) -> float:
    array = numbers_of(value, what) if not isinstance(value, numbers.Real) else None
    if array is not None and array.ndim > 0:
        raise Error(f"{what} is an array, but must be one number.")
    try:
        return float(value)
    except OverflowError:
        raise Error(f"{what} is too large.") from None


class FieldView:
    """A field's own memory, for the `from_dlpack` of NumPy, CuPy, PyTorch or JAX."""

    def __init__(self, session: _core.Session, name: str) -> None:
        self._session = session
        self._name = name

    def __dlpack__(self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None,
                   copy: Optional[bool] = None) -> object:
        # The device is idle by the time of the hand-over, so no stream need wait.
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a view stays where the field lies. For a copy, use simulation[...].")
        return self._session.dlpack(self._name)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._session.dlpack_device()


class Simulation:
    """A case, set up and ready to be solved, read and changed. It writes nothing.

    `case` is a path or a dict, and `set` replaces some of its keys. `progress` asks for a bar,
    which by default only notebooks get.
    """

    __module__ = "septa"

    def __init__(self, case: Case, device: str = "auto", set: Optional[Mapping[str, Any]] = None,
                 progress: Optional[bool] = None) -> None:
        self._session = _core.Session(draft_of(case, set), device_of(device))
        self._progress = progress
        self._written: dict[str, Array] = {}
        self._written_at = 0

    def solve(self) -> Simulation:
        """Finds the steady state, or for a case with `time` runs to its end."""
        with progress_bar(self._progress) as report:
            self._session.advance(None, report)
        self._written = {}
        return self

    def advance(self, to: Optional[float] = None) -> Simulation:
        """Steps to exactly this time, by default `time.end`."""
        target = (self._session.outline().end or 0) if to is None else _number(to, "the time")
        with progress_bar(self._progress) as report:
            self._session.advance(target, report)
        return self

    def set(self, key: Union[str, Mapping[str, Any]], value: Any = ...) -> Simulation:
        """Changes a key of the case, or several from a dict. None removes a key.

        A run in time goes on from its present state. A steady case is then to be solved again.
        """
        if isinstance(key, Mapping) != (value is ...):
            raise Error("set takes a key and its value, or one dict of them.")
        changes = key if isinstance(key, Mapping) else {text_of(key, "the key"): value}
        draft = edited(self._session.draft(), changes)
        is_a_jump = any(name.split(".")[0] not in ("time", "output", "solver") for name in changes)
        self._session.change(draft, is_a_jump)
        self._written = {}
        return self

    def gradient(self, of: Union[str, Mapping[str, float]], wrt: str) -> Any:
        """The derivative of a weighted sum of the history's columns at the steady state.

        By a name under `parameters` it is a float, and by one under `fields` an array of cells,
        or of their columns if the field is a map.
        """
        columns = of if isinstance(of, Mapping) else {text_of(of, "the column"): 1.0}
        weights = {text_of(name, "a column"): _number(weight, f"the weight of {name}")
                   for name, weight in columns.items()}
        found = self._session.gradient(weights, text_of(wrt, "wrt"))
        outline = self._session.outline()
        if wrt not in outline.named_fields:
            return float(found[0])
        shape = [len(faces) - 1 for faces in reversed(outline.faces)]
        return found.reshape(shape if found.size == math.prod(shape) else shape[1:])

    def keys(self) -> list[str]:
        """The names of the fields that can be read."""
        outline = self._session.outline()
        return outline.fields + self._face_fields(outline)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, name: str) -> Array:
        """A copy of a field, indexed as in final.h5."""
        if text_of(name, "a field's name") in self._written and self.steps == self._written_at:
            return self._written[name].copy()
        return self._fetch(name)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        """Replaces a field of the solution. What masked cells are given does not matter."""
        shape = self[name].shape
        if "faces/" + name in self or name == "velocity":
            face = "faces/u" if name == "velocity" else "faces/" + name
            raise Error(f"{name} is the mean of the velocity on the faces. Set '{face}'.")
        array = numbers_of(values, name)
        if array.ndim == 0:
            array = array.repeat(self[name].size).reshape(shape)
        if array.shape != shape:
            raise Error(f"{name} has the shape {shape}, but was given {array.shape}.")
        faces = self._face_fields(self._session.outline())
        if name not in faces:
            return self._session.store(name, array.copy())
        # Storing projects the velocity, which would spoil the components that came before.
        velocity = {face: array.copy() if face == name else self[face] for face in faces}
        self._session.store("velocity", np.concatenate(list(velocity.values()), axis=None))
        self._written, self._written_at = velocity, self.steps

    def view(self, name: str) -> FieldView:
        """A field without a copy, to be read before the next step or solve. Masked cells hold 0."""
        if "faces/" + text_of(name, "a field's name") in self:
            raise Error(f"{name} is stored on the faces. View 'faces/{name}'.")
        self._session.dlpack(name.removeprefix("faces/"))  # fails here if it ever would
        return FieldView(self._session, name.removeprefix("faces/"))

    @property
    def time(self) -> float:
        return self._session.outline().time

    @property
    def steps(self) -> int:
        return self._session.outline().steps

    @property
    def device(self) -> str:
        return self._session.outline().device

    @property
    def summary(self) -> dict[str, Any]:
        """summary.json, for the present state."""
        summary: dict[str, Any] = json.loads(self._session.summary())
        return summary

    @property
    def fields(self) -> xr.Dataset:
        return self._state().dataset()

    @property
    def history(self) -> pd.DataFrame:
        return _history(self._session.history())

    def result(self) -> Result:
        """A copy of the present results."""
        tables = {kind: {name: partial(_table, columns)
                         for name, columns in self._session.tables(kind).items()}
                  for kind in TABLES}
        return Result(self.summary, None, self._state(),
                      partial(_history, self._session.history()), tables)

    def __repr__(self) -> str:
        outline = self._session.outline()
        cells = " x ".join(str(len(faces) - 1) for faces in outline.faces)
        course = ("steady" if outline.end is None
                  else f"t = {outline.time:g} of {outline.end:g} after {outline.steps} steps")
        return (f"<septa.Simulation {outline.name}: {cells} cells on the {outline.device.upper()}, "
                f"{course}; fields {', '.join(outline.final_fields)}>")

    def __reduce__(self) -> Any:
        raise TypeError("a Simulation cannot be pickled or copied. Pass its case, or its result().")

    @staticmethod
    def _face_fields(outline: _core.Outline) -> list[str]:
        has_flow = "velocity" in outline.fields
        return ["faces/" + name for name in VELOCITIES[:len(outline.faces)] if has_flow]

    def _fetch(self, name: str) -> Array:
        outline = self._session.outline()
        faces = self._face_fields(outline)
        if name not in outline.fields + faces:
            raise Error(f"there is no field {name}. The fields are: {', '.join(self)}.")
        return self._session.fetch(name, faces.index(name) if name in faces else -1)

    def _state(self) -> FinalState:
        outline = self._session.outline()
        names = outline.final_fields + self._face_fields(outline)
        arrays = {name: self._fetch(name) for name in names}
        return FinalState(outline.faces, arrays, outline.time, outline.steps)
