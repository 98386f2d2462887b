"""MAW, as wells. The skin of each cell makes its conductance the one that MODFLOW has."""

from typing import Any

import numpy as np

from .aquifer import Aquifer, by_layer
from .clock import Clock, series_of
from .simulation import data, refuse
from .stress_lists import as_numbers

CLOSED = 1e30


def conductance(equation: str, radius: float, row: Any, aquifer: Aquifer, k: float) -> float:
    cell = row["cellid"]
    if equation == "specified":
        return row["hk_skin"]
    height = aquifer.heights[cell]
    if equation == "mean":
        top, bottom = aquifer.surfaces[(slice(cell[0], cell[0] + 2), *cell[1:])]
        screen = min(row["scrn_top"], top) - max(row["scrn_bot"], bottom)
        return row["hk_skin"] * np.pi * (row["radius_skin"]
                                         + radius) * screen / (row["radius_skin"] - radius)
    resistance = 0.0
    if equation in ("thiem", "cumulative"):
        resistance += np.log(np.sqrt(aquifer.areas[cell[1:]] / (8 * np.pi)) / radius)
    if equation in ("skin", "cumulative") and row["hk_skin"] > 0:
        resistance += (k / row["hk_skin"] - 1) * np.log(row["radius_skin"] / radius)
    return 2 * np.pi * k * height / resistance


def bore(maw: Any, well: Any, aquifer: Aquifer, k: dict, unconfined: np.ndarray) -> dict:
    rows = [row for row in data(maw, "connectiondata") if row[0] == well[0]
            and aquifer.active[row["cellid"]]]
    if len({row["cellid"][1:] for row in rows}) != 1:
        refuse(maw.filename,
               f"the well {well[0] + 1} of MAW, which does not lie in one column of cells,")
    _, north, east = rows[0]["cellid"]
    dx, dy, radius = aquifer.widths[east], aquifer.lengths[north], float(well["radius"])
    equation = well["condeqn"].lower()
    layers = range(min(row["cellid"][0] for row in rows), max(row["cellid"][0] for row in rows) + 1)
    skins = dict.fromkeys(layers, CLOSED)
    for row in rows:
        cell = row["cellid"]
        is_partial = (row["scrn_top"] < aquifer.surfaces[cell]
                      or row["scrn_bot"] > aquifer.surfaces[1:][cell])
        if equation == "mean" and unconfined[cell] and is_partial:
            refuse(maw.filename, "a MEAN screen of MAW over a part of a convertible cell")
        kx, ky = k[2][cell], k[1][cell]
        peaceman = 0.28 * np.sqrt(kx * dy**2 + ky * dx**2) / (np.sqrt(kx) + np.sqrt(ky))
        if (wanted := conductance(equation, radius, row, aquifer, np.sqrt(kx * ky))) > 0:
            ideal = 2 * np.pi * np.sqrt(kx * ky) * aquifer.heights[cell]
            skins[cell[0]] = float(ideal / wanted - np.log(peaceman / radius))
    column = np.array([skins.get(layer, CLOSED) for layer in range(aquifer.shape[0])])
    skin = (by_layer(skins) if len(skins) <= 20
            else aquifer.field(np.broadcast_to(column[:, None, None], aquifer.shape)))
    return {"at": [float(aquifer.origin[0] + aquifer.widths[:east].sum() + dx / 2),
                   float(aquifer.origin[1] + aquifer.lengths[north + 1:].sum() + dy / 2)],
            "z": aquifer.surfaces[[layers.start, layers.stop], north, east].tolist(),
            "radius": radius, "skin": skin}


def control(model: Any, maw: Any, well: Any, clock: Clock) -> dict:
    """Its rate, with any limit, or its head."""
    series = series_of(model, maw)
    settings = {"status": "active", "rate": 0.0, "well_head": well["strt"]}
    history: dict[str, list] = {"rate": [], "pressure": []}
    statuses, limits = set(), set()
    for period, edges in enumerate(clock.edges):
        rows = maw.perioddata.get_data(period)
        for number, key, value, *_ in [] if rows is None else rows:
            if key.lower() not in ("status", "rate", "well_head", "head_limit", "auxiliary"):
                refuse(maw.filename, f"the setting {key.upper()} of MAW")
            if number == well[0]:
                settings[key.lower()] = value.lower() if isinstance(value, str) else value
        has_limit = settings.get("head_limit", "off") != "off"
        statuses.add(settings["status"])
        # A well that rests has no rate to limit.
        if settings["rate"] != 0:
            limits.add(has_limit)
        keys = {"pressure": "well_head"} if settings["status"] == "constant" else {
            "rate": "rate", **({"pressure": "head_limit"} if has_limit else {})}
        for key, setting in keys.items():
            written = np.array([settings[setting]], object)
            history[key] += [(float(step[0]), float(as_numbers(maw, written, 1, series, step)[0]))
                             for step in zip(edges, edges[1:])]
    if len(statuses) > 1 or len(limits) > 1:
        refuse(maw.filename, "a STATUS of MAW that changes, or a HEAD_LIMIT on only some rates,")
    if settings["status"] == "active" and True not in limits:
        history["pressure"] = []
    elif history["pressure"] and history["pressure"][0][0] > clock.edges[0][0]:
        history["pressure"].insert(0, (float(clock.edges[0][0]), history["pressure"][0][1]))
    if settings["status"] == "inactive":
        return {}
    return {key: clock.series(values) for key, values in history.items() if values}


def wells(model: Any, maw: Any, aquifer: Aquifer, clock: Clock, k: dict,
          unconfined: np.ndarray) -> list[dict]:
    if clock.stores and not data(maw, "no_well_storage"):
        refuse(maw.filename, "the storage in the wells of MAW, without NO_WELL_STORAGE,")
    return [{"name": f"{maw.package_name}-{well[0] + 1}", **bore(maw, well, aquifer, k, unconfined),
             **target}
            for well in data(maw, "packagedata") if (target := control(model, maw, well, clock))]
