"""The entries of a stress package through time, whether it gives them as lists or as arrays."""

from typing import Any, Iterator

import numpy as np

from .._errors import Error
from .aquifer import Aquifer
from .clock import Clock, series_of
from .simulation import data, refuse, words

# Columns of equal length. `cell` has the layer, row and column of each entry, from 0.
Entries = dict[str, np.ndarray]

ARRAYS = {"rcha": {"recharge": 1e-3}, "evta": {"surface": 0.0, "rate": 1e-3, "depth": 1.0}}


def subset(entries: Entries, wanted: np.ndarray) -> Entries:
    return {name: column[wanted] for name, column in entries.items()}


def auxiliary_names(owner: Any) -> list[str]:
    return words(owner, "auxiliary")[1:]


def lists_by_period(owner: Any, count: int) -> Iterator[Entries]:
    """Values are as they were written, and may be the names of series."""
    given = owner.stress_period_data
    entries: Entries = {"cell": np.zeros((0, 3), int)}
    written = {header.data_items[0].get_data() for header in owner.blocks["period"].block_headers
               if header.data_items}
    for period in range(count):
        if period in written:
            rows = given.get_data(period, apply_mult=True)
            entries = {"cell": np.zeros((0, 3), int)}
            if rows is not None and len(rows) > 0:
                entries = {name.lower(): rows[name] for name in rows.dtype.names
                           if name not in ("cellid", "boundname")}
                entries["cell"] = np.array(rows["cellid"].tolist(), int)
        yield entries


def arrays_by_period(owner: Any, count: int, shape: tuple) -> Iterator[Entries]:
    """Each array holds until a later period gives it again."""
    size = shape[1] * shape[2]
    layer_name = "irch" if owner.package_type == "rcha" else "ievt"
    present: dict[str, Any] = {layer_name: 0, **dict.fromkeys(auxiliary_names(owner), 0.0)}
    names = ARRAYS[owner.package_type]
    rows, columns = np.indices(shape[1:]).reshape(2, -1)
    for period in range(count):
        for name in (layer_name, *names):
            if (values := getattr(owner, name).get_data(period, apply_mult=True)) is not None:
                present[name] = values
        values = owner.aux.get_data(period, apply_mult=True) if auxiliary_names(owner) else None
        if values is not None:
            if isinstance(values, str):
                if len(auxiliary_names(owner)) > 1:
                    refuse(owner.filename,
                           "a time-array series for one of several auxiliary arrays")
                values = [values]
            present.update((name, array) for name, array in zip(auxiliary_names(owner), values)
                           if array is not None)
        if not any(name in present for name in names):
            yield {"cell": np.zeros((0, 3), int)}
            continue
        given: dict[str, Any] = {**names, **present}
        entries = {name: np.array(values.split()[-1], object) if isinstance(values, str)
                   else np.broadcast_to(np.ravel(values), size)
                   for name, values in given.items()}
        entries["cell"] = np.column_stack([entries.pop(layer_name), rows, columns]).astype(int)
        yield entries


def as_numbers(owner: Any, column: np.ndarray, size: int, series: dict, step: Any) -> np.ndarray:
    def number(text: Any) -> Any:
        if isinstance(text, str) and text.lower() in series:
            return series[text.lower()].during(*step)
        try:
            return float(str(text).lower().replace("d", "e"))
        except ValueError:
            raise Error(f"{owner.filename}: {text} is no number, and no time series.") from None

    if column.dtype != object:
        return column.astype(float)
    if column.ndim == 0:
        return np.broadcast_to(np.ravel(number(column.item())), size)
    known = {text: number(text) for text in set(column.tolist())}
    return np.array([known[text] for text in column.tolist()], float)


def entries_in_time(model: Any, owner: Any, aquifer: Aquifer,
                    clock: Clock) -> Iterator[tuple[float, Entries]]:
    """The entries that hold from each time on, in numbers. `multiplier` is that of AUXMULTNAME.

    Those in inactive cells are left out, as they are by MODFLOW.
    """
    series = series_of(model, owner)
    count = len(clock.periods)
    periods = (arrays_by_period(owner, count, aquifer.shape) if owner.package_type in ARRAYS
               else lists_by_period(owner, count))
    multiplier = str(data(owner, "auxmultname", "")).lower()
    for edges, written in zip(clock.edges, periods):
        cells = written["cell"]
        if ((cells < 0) | (cells >= aquifer.shape)).any():
            raise Error(f"{owner.filename}: a cell lies outside the grid.")
        names_series = series and any(column.dtype == object for column in written.values())
        for step in zip(edges, edges[1:]) if names_series else [(edges[0], edges[-1])]:
            entries = {name: as_numbers(owner, column, len(cells), series, step)
                       for name, column in written.items() if name != "cell"}
            entries["multiplier"] = entries.get(multiplier, np.ones(len(cells)))
            entries["cell"] = cells
            yield float(step[0]), subset(entries, aquifer.active[tuple(cells.T)])
