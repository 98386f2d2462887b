"""Stress periods, their steps, and what time series give in each."""

from typing import Any

import numpy as np

from .._errors import Error
from .simulation import data, packages, words

NO_DATA = 3e30


class Clock:
    def __init__(self, tdis: Any, sto: Any) -> None:
        self.periods: list[dict] = []
        self.edges: list[np.ndarray] = []  # of each period's steps
        start = 0.0
        is_steady = sto is None
        for n, row in enumerate(data(tdis, "perioddata")[:data(tdis, "nper")]):
            length, steps, growth = float(row[0]), int(row[1]), float(row[2])
            if sto is not None and (sto.steady_state.get_data(n) or sto.transient.get_data(n)):
                is_steady = bool(sto.steady_state.get_data(n))
            if length <= 0:
                raise Error(f"{tdis.filename}: period {n + 1} has a PERLEN of 0, which is not "
                            "supported. Give it a length.")
            taken = np.arange(steps + 1)
            shares = taken / steps if growth == 1 else (growth**taken - 1) / (growth**steps - 1)
            self.edges.append(start + shares * length)
            start += length
            period = {"length": length, "steps": steps, "growth": growth, "steady": is_steady}
            usual = {"steps": 1, "growth": growth if steps == 1 else 1, "steady": False}
            self.periods.append({key: value for key, value in period.items()
                                 if value != usual.get(key)})
        self.stores = not all(period.get("steady") for period in self.periods)

    def series(self, arrays: list[tuple[float, Any]]) -> Any:
        """A field value from those that hold from each time on."""
        changes = [[time, value] for n, (time, value) in enumerate(arrays)
                   if n == 0 or not np.array_equal(value, arrays[n - 1][1])]
        return changes[0][1] if len(changes) == 1 else {"series": changes, "interpolate": "step"}


class TimeSeries:
    """Numbers or arrays against time."""

    def __init__(self, times: Any, values: Any, method: str) -> None:
        self.times = np.asarray(times, float)
        self.values = np.asarray(values, float)
        self.method = method

    def _at(self, time: float) -> Any:
        row = int(np.clip(np.searchsorted(self.times, time, "right") - 1, 0, len(self.times) - 1))
        if self.method == "stepwise" or row + 1 == len(self.times):
            return self.values[row]
        share = max(time - self.times[row], 0) / (self.times[row + 1] - self.times[row])
        return self.values[row] + share * (self.values[row + 1] - self.values[row])

    def during(self, start: float, end: float) -> Any:
        """What MODFLOW takes for a step: its mean, or for LINEAREND the value at its end."""
        if self.method == "linearend":
            return self._at(end)
        slack = 1e-9 * (end - start)
        cuts = [start, *self.times[(self.times > start + slack) & (self.times < end - slack)], end]
        return sum((b - a) / (end - start) * self._at((a + b) / 2) for a, b in zip(cuts, cuts[1:]))


def series_of(model: Any, owner: Any) -> dict[str, TimeSeries]:
    """Those that a package may name."""
    found = {}
    for file in packages(model, "ts", "tas"):
        if file.parent_file is not owner:
            continue
        names = words(file, "time_series_namerecord")
        methods = (words(file, "interpolation_methodrecord")
                   or words(file, "interpolation_methodrecord_single"))
        scales = words(file, "sfacrecord") or words(file, "sfacrecord_single") or ["1"]
        if file.package_type == "tas":
            times = sorted(key for key, _ in file.tas_array.get_active_key_list())
            table = [[time, file.tas_array.get_data(time, apply_mult=True)] for time in times]
        else:
            table = [list(row) for row in data(file, "timeseries")]
        for n, name in enumerate(names):
            rows = [(row[0], np.asarray(row[n + 1], float)) for row in table]
            rows = [(time, value * float(scales[n % len(scales)])) for time, value in rows
                    if np.any(value != NO_DATA)]
            values = np.broadcast_arrays(*(value for _, value in rows))
            found[name] = TimeSeries([time for time, _ in rows], values, methods[n % len(methods)])
    return found
