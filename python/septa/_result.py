"""The results of a run, as xarray and pandas objects. This module needs no compiled code."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Mapping, Optional, Sequence, Union

import numpy as np
from numpy.typing import NDArray

from ._errors import Error

if TYPE_CHECKING:  # they take a second to import, which a sweep over summaries need not wait for
    import pandas as pd
    import xarray as xr

AXES = "xyz"
VELOCITIES = "uvw"
TABLES = ("lines", "profiles", "spectra", "particles")


def dimensions_of(axes: int, shape: Sequence[int]) -> list[str]:
    components = ["component" if count == 3 else "tensor_component" for count in shape[axes:]]
    return [*AXES[:axes][::-1], *components]


def coordinates_of(faces: Sequence[Sequence[float]]) -> dict[str, NDArray[np.float64]]:
    coordinates = {}
    for axis, listed in zip(AXES, faces):
        places = np.array(listed, dtype=np.float64)
        coordinates[axis] = 0.5 * (places[:-1] + places[1:])
        coordinates[axis + "_faces"] = places
    return coordinates


@dataclass
class FinalState:
    """What final.h5 holds, under its names."""

    faces: Sequence[Sequence[float]]
    arrays: Mapping[str, NDArray[np.float64]]
    time: float
    steps: int

    def dataset(self) -> xr.Dataset:
        import xarray as xr

        variables = {}
        for name, values in self.arrays.items():
            dimensions = dimensions_of(len(self.faces), values.shape)
            if name.startswith("faces/"):  # such as faces/u and faces/open_u
                dimensions[-1 - VELOCITIES.index(name[-1])] += "_faces"
                name = name[6:] + "_faces"
            variables[name] = (dimensions, values)
        return xr.Dataset(variables, coordinates_of(self.faces),
                          {"time": self.time, "steps": self.steps})


class FrameStamp:
    """Tells by the time of its first frame whether a folder still holds the same run."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._times = {file: file.stat().st_mtime_ns for file in folder.glob("fields/000000.*vt?")}

    def check(self) -> None:
        for file, time in self._times.items():
            if not file.exists() or file.stat().st_mtime_ns != time:
                raise Error(f"the frames in {self._folder} have been replaced or removed since "
                            "this result was opened. Give each run its own folder, or call "
                            "frames.load() before the next.")


class Result:
    """A run's results. `summary` is summary.json; `folder` is None if nothing was written."""

    __module__ = "septa"

    def __init__(self, summary: dict[str, Any], folder: Optional[Path],
                 state: Union[FinalState, str], history: Callable[[], pd.DataFrame],
                 tables: Mapping[str, Mapping[str, Callable[[], pd.DataFrame]]]) -> None:
        self.summary = summary
        self.folder = folder
        self._state = state  # or why there is none
        self._history = history
        self._tables = tables
        self._stamp = None if folder is None else FrameStamp(folder)

    @cached_property
    def fields(self) -> xr.Dataset:
        """The final state, with the coordinates of the cells and of their faces."""
        if isinstance(self._state, str):
            raise Error(self._state)
        return self._state.dataset()

    @cached_property
    def history(self) -> pd.DataFrame:
        """history.csv: a row for each step."""
        return self._history()

    @cached_property
    def lines(self) -> dict[str, pd.DataFrame]:
        return {name: table() for name, table in self._tables["lines"].items()}

    @cached_property
    def profiles(self) -> dict[str, pd.DataFrame]:
        return {name: table() for name, table in self._tables["profiles"].items()}

    @cached_property
    def spectra(self) -> dict[str, pd.DataFrame]:
        return {name: table() for name, table in self._tables["spectra"].items()}

    @cached_property
    def particles(self) -> dict[str, pd.DataFrame]:
        """The paths of each swarm."""
        return {name: table().astype({"particle": int})
                for name, table in self._tables["particles"].items()}

    @cached_property
    def frames(self) -> xr.Dataset:
        """The frames along the axis `time`. Each is read only when its values are used."""
        from ._frames import open_frames

        if self.folder is None or self._stamp is None:
            raise Error("only a run that is written has frames. Give it output=FOLDER.")
        return open_frames(self.folder / "fields.pvd",
                           None if isinstance(self._state, str) else self._state.faces, self._stamp)

    def __repr__(self) -> str:
        summary = self.summary
        lines = [f"<septa.Result {summary.get('name', '')}: {summary['status']}"
                 + (f" at t = {summary['time']:g} after {summary['steps']} steps"
                    if summary.get("steps") else "") + ">"]
        lines += [f"  {name}: from {field['min']:.6g} to {field['max']:.6g}"
                  for name, field in summary.get("fields", {}).items()
                  if None not in field.values()]
        if self.folder is not None:
            lines.append(f"  in {self.folder}")
        return "\n".join(lines)


def _read_final_state(file: Path) -> Union[FinalState, str]:
    import h5py

    if not file.exists():
        return f"there is no {file}, as the run has not come to its end."
    with h5py.File(file, "r") as final:
        faces = [final[axis + "_faces"][()] for axis in AXES if axis + "_faces" in final]
        arrays = {}

        def take(name: str, entry: Any) -> None:
            if isinstance(entry, h5py.Dataset) and name not in coordinates_of(faces):
                arrays[name] = entry[()]

        final.visititems(take)
        return FinalState(faces, arrays, float(final.attrs["time"]), int(final.attrs["steps"]))


@dataclass
class _Table:
    """The bytes of a CSV file, which a later run may replace."""

    text: bytes

    def __call__(self) -> pd.DataFrame:
        import io

        import pandas as pd

        if not self.text:
            return pd.DataFrame()
        table = pd.read_csv(io.BytesIO(self.text), float_precision="round_trip", dtype=float)
        return table.astype({"step": int}) if table.columns[0] == "step" else table


def open(folder: Union[str, os.PathLike[str]]) -> Result:
    """The results of an earlier run, or of one that is under way."""
    if not isinstance(folder, (str, os.PathLike)):
        raise Error(f"the folder is {folder!r:.60}, but must be a path.")
    path = Path(folder).absolute()
    if not (path / "history.csv").is_file():
        raise Error(f"{folder} holds no results of Septa: it has no history.csv.")
    try:
        has_ended = (path / "summary.json").exists()
        summary = (json.loads((path / "summary.json").read_bytes()) if has_ended
                   else {"status": "unfinished"})
        tables = {kind: {file.stem: _Table(file.read_bytes())
                         for file in sorted((path / kind).glob("*.csv"))}
                  for kind in TABLES}
        return Result(summary, path, _read_final_state(path / "final.h5"),
                      _Table((path / "history.csv").read_bytes()), tables)
    except (OSError, KeyError, ValueError) as error:
        raise Error(f"the results in {folder} cannot be read: {error}") from None
