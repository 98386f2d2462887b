"""CHD, WEL, RCH, EVT, DRN, RIV and GHB, as fixed heads and exchanges.

An exchange brings rate + conductance * (stage - p), with p kept between `bottom` and `top`.
"""

from typing import Any, Optional

import numpy as np

from .aquifer import Aquifer
from .._case_files import Table
from .clock import Clock
from .simulation import data, package, packages, refuse
from .stress_lists import Entries, entries_in_time, subset

KINDS = ("chd", "wel", "rch", "rcha", "evt", "evta", "drn", "riv", "ghb")
COLUMNS = {"chd": ["pressure"], "wel": ["rate"], "rch": ["rate"], "ghb": ["conductance", "stage"],
           "drn": ["conductance", "stage", "bottom"], "riv": ["conductance", "stage", "bottom"],
           "evt": ["conductance", "stage", "bottom", "top"]}
# By package, then by scalar: the auxiliary variable with what its water brings, or None for 0.
Sources = dict[str, dict[str, Optional[str]]]


def joined(parts: list[Entries]) -> Entries:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def piecewise_loss(entries: Entries, levels: list, losses: list) -> Entries:
    """An entry for each stretch of a loss that is linear between falling levels, and 0 below."""
    parts = []
    for top, bottom, most, least in zip(levels, levels[1:], losses, losses[1:]):
        width = np.maximum(top - bottom, 1e-9 * np.maximum(np.abs(top), 1))
        parts.append({**entries, "conductance": (most - least) / width, "stage": top - width,
                      "bottom": top - width, "top": top})
    return joined(parts)


def evapotranspiration(owner: Any, entries: Entries, area: np.ndarray) -> Entries:
    ones = np.ones(len(area))
    inner = range(1, data(owner, "nseg", 1))
    depths = [0 * ones, *(entries.get(f"pxdp{n}", entries.get("pxdp")) for n in inner), ones]
    shares = [entries.get("petm0", ones),
              *(entries.get(f"petm{n}", entries.get("petm")) for n in inner), 0 * ones]
    rate = entries.pop("rate") * entries["multiplier"] * area
    found = piecewise_loss(entries,
                           [entries["surface"] - depth * entries["depth"] for depth in depths],
                           [share * rate for share in shares])
    if (found["conductance"] < 0).any():
        refuse(owner.filename, "a rate of EVT that grows with depth")
    return found


def reduced_wells(owner: Any, entries: Entries, aquifer: Aquifer,
                  unconfined: np.ndarray) -> Entries:
    """AUTO_FLOW_REDUCE follows a cubic, which 32 chords meet to 0.07% of the rate."""
    cells = tuple(entries["cell"].T)
    reach = float(data(owner, "auto_flow_reduce"))
    if not data(owner, "flow_reduction_length"):
        reach = (0.1 if reach <= 0 else min(reach, 1)) * aquifer.heights[cells]
    is_reduced = unconfined[cells] & (entries["rate"] < 0)
    bottom = aquifer.surfaces[1:][cells]
    shares = np.linspace(1, 0, 33)
    chords = piecewise_loss(subset({**entries, "rate": 0 * bottom}, is_reduced),
                            [(bottom + share * reach)[is_reduced] for share in shares],
                            [-entries["rate"][is_reduced] * s * s * (3 - 2 * s) for s in shares])
    none = dict.fromkeys(("conductance", "stage", "bottom", "top"), 0 * bottom)
    return joined([subset({**entries, **none}, ~is_reduced), chords])


def laws(owner: Any, entries: Entries, aquifer: Aquifer, unconfined: np.ndarray) -> Entries:
    """Adds the columns of a list of cells to the entries of a package."""
    kind = owner.package_type
    multiplier = entries["multiplier"]
    area = aquifer.areas[tuple(entries["cell"].T[1:])]
    if kind == "chd":
        return {**entries, "pressure": entries["head"] * multiplier}
    if kind in ("rch", "rcha"):
        return {**entries, "rate": entries["recharge"] * multiplier * area}
    if kind in ("evt", "evta"):
        return evapotranspiration(owner, dict(entries), area)
    if kind == "wel":
        entries = {**entries, "rate": entries["q"] * multiplier}
        is_plain = data(owner, "auto_flow_reduce") is None
        return entries if is_plain else reduced_wells(owner, entries, aquifer, unconfined)
    levels = {"drn": {"stage": "elev", "bottom": "elev"}, "ghb": {"stage": "bhead"},
              "riv": {"stage": "stage", "bottom": "rbot"}}[kind]
    return {**entries, "conductance": entries["cond"] * multiplier,
            **{key: entries[name] for key, name in levels.items()}}


def fresh_water_stage(buy: Any, entries: Entries, aquifer: Aquifer) -> np.ndarray:
    """BUY reads a GHB's density and elevation from its auxiliary variables, if it has them."""
    if "elevation" in entries:
        refuse(buy.filename, "BUY beside the auxiliary variable ELEVATION of GHB")
    reference = float(data(buy, "denseref", 1000))
    species = [(float(slope), float(level), name.lower())
               for _, slope, level, _, name in data(buy, "packagedata")]
    excess: np.ndarray = np.zeros(len(entries["stage"]))
    if "density" in entries:
        excess = entries["density"] - reference
    elif all(name in entries for *_, name in species):
        excess += sum(slope * (entries[name] - level) for slope, level, name in species)
    centres = aquifer.surfaces[1:] + aquifer.heights / 2
    height = entries["stage"] - centres[tuple(entries["cell"].T)]
    return entries["stage"] + excess / reference * height


def table_of(periods: list[tuple[float, Entries]], names: list[str]) -> Optional[Table]:
    """A period without entries needs one row to say so, which is not `active`."""
    filled = [entries for _, entries in periods if len(entries["cell"]) > 0]
    if not filled:
        return None
    parts: list[Entries] = []
    times = []
    for time, entries in periods:
        count = len(entries["cell"])
        shown = entries if count else subset(filled[0], np.array([0]))
        part = {**dict(zip(("layer", "row", "column"), shown["cell"].T + 1)),
                **{name: shown[name] for name in names},
                "active": np.full(max(count, 1), int(count > 0))}
        if not parts or any(not np.array_equal(part[name], parts[-1][name]) for name in part):
            parts.append(part)
            times.append(np.full(len(part["active"]), time))
    columns = joined(parts)
    if columns["active"].all():
        del columns["active"]
    return Table({"time": np.concatenate(times), **columns} if len(parts) > 1 else columns)


def areal_recharge(model: Any, aquifer: Aquifer, clock: Clock) -> Any:
    """The value of `recharge`, if the model has one array of it for its top layer, or None."""
    arrays = packages(model, "rcha")
    if len(arrays) != 1:
        return None
    periods: list[tuple[float, Any]] = []
    for time, entries in entries_in_time(model, arrays[0], aquifer, clock):
        if entries["cell"][:, 0].any() or len(periods) > 50:
            return None
        rates = np.zeros(aquifer.shape[1:])
        if len(entries["cell"]) > 0:
            rates[tuple(entries["cell"].T[1:])] = entries["recharge"] * entries["multiplier"]
        used = rates[aquifer.active.any(0)]
        periods.append((time,
                        aquifer.plan(rates if np.ptp(used) else np.full_like(rates, used[0]))))
    return clock.series(periods)


def stresses(model: Any, aquifer: Aquifer, clock: Clock, unconfined: np.ndarray,
             sources: Sources) -> dict:
    flow: dict[str, Any] = {}
    if not sources and (recharge := areal_recharge(model, aquifer, clock)) is not None:
        flow["recharge"] = recharge
    for owner in packages(model, *KINDS):
        if owner.package_type == "rcha" and "recharge" in flow:
            continue
        periods = []
        names: list[str] = []
        for time, entries in entries_in_time(model, owner, aquifer, clock):
            if len(entries["cell"]) > 0:
                # An auxiliary variable may have the name of a column.
                brought = {f" {scalar}": entries[name] if name else 0 * entries["multiplier"]
                           for scalar, name in sources.get(owner.package_name.lower(), {}).items()}
                entries = laws(owner, {**entries, **brought}, aquifer, unconfined)
                if owner.package_type == "ghb" and (buy := package(model, "buy")) is not None:
                    entries["stage"] = fresh_water_stage(buy, entries, aquifer)
                names = [*COLUMNS[owner.package_type[:3]], *brought]
                if owner.package_type == "wel" and data(owner, "auto_flow_reduce") is not None:
                    names += COLUMNS["evt"]
            periods.append((time, entries))
        if table := table_of(periods, names):
            table.columns = {name.strip(): column for name, column in table.columns.items()}
            key = "fixed" if owner.package_type == "chd" else "exchanges"
            flow.setdefault(key, []).append({"name": owner.package_name, "cells": table})
    return flow
