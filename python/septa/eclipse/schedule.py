"""The SCHEDULE section: report times, and each well's connections and controls in time."""

import re
from datetime import datetime, timedelta
from fnmatch import fnmatchcase
from typing import Any

import opm.io.schedule

from .deck import Deck, Record, tidy
from .rock import Rock

MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()
OTHER_SPELLINGS = {"JLY": "JUL", "MAI": "MAY", "OKT": "OCT", "DES": "DEC"}
RATES = {"ORAT": "oil_rate", "WRAT": "water_rate", "LRAT": "rate", "RESV": "reservoir_rate"}
NO_LIMIT = 1e20
ATMOSPHERE = 101325
HIGHEST_PRESSURE = 6.895e8  # Eclipse's default for an injector


def date_of(deck: Deck, record: Record) -> datetime:
    month = str(record["MONTH"]).upper()
    try:
        hours, minutes, seconds = (*map(float, record["TIME"].split(":")), 0, 0)[:3]
        return (datetime(record["YEAR"], MONTHS.index(OTHER_SPELLINGS.get(month, month)) + 1,
                         record["DAY"]) + timedelta(hours=hours, minutes=minutes, seconds=seconds))
    except (TypeError, ValueError):
        deck.refuse(f"{record.keyword} gives {record['DAY']} {month} {record['YEAR']}, which is no "
                    "date. Write, for instance, 1 JAN 2020.")


def in_time(changes: list[tuple[float, Any]]) -> Any:
    """A value from those that hold from each time on."""
    rows = [[time, value] for n, (time, value) in enumerate(changes)
            if n == 0 or value != changes[n - 1][1]]
    return rows[0][1] if len(rows) == 1 else {"series": rows, "interpolate": "step"}


class Schedule:
    def __init__(self, deck: Deck, rock: Rock) -> None:
        self.deck = deck
        self.rock = rock
        self.regions = deck.array("SATNUM", 1)
        self._require_modes()
        with deck.blaming():
            self.evaluated = opm.io.schedule.Schedule(deck.parsed, deck.state)
        self.times = [0.0]
        self.reports = 0  # as OPM counts them, with those that take no time
        self.fixed: dict[str, dict] = {}  # by well: the keys that cannot vary in time
        self.controls: dict[str, dict] = {}  # by well: those in force
        self.completed: set[str] = set()
        self.snapshots: list[tuple[float, dict[str, dict]]] = []
        self.is_changed = True
        for section, keyword in deck.keywords:
            if keyword.name == "END":
                break
            if section == "SCHEDULE":
                self.is_changed |= keyword.name.startswith(("W", "COMP"))
                for items in keyword:
                    self._follow(Record(keyword.name, items))
        if len(self.times) == 1:
            deck.refuse("its SCHEDULE has no TSTEP or DATES that passes any time. Add one.")

    def wells(self) -> list[dict]:
        return [well for name in self.fixed if (well := self._well(name))]

    def _require_modes(self) -> None:
        """OPM takes only WCONPROD without a mode, and does not say which well lacks one."""
        for _, keyword in self.deck.keywords:
            for items in keyword if keyword.name in ("WCONINJE", "WCONHIST") else ():
                if not (record := Record(keyword.name, items))["CMODE"]:
                    self.deck.refuse(f"{keyword.name} gives the well {record['WELL']} no control "
                                     "mode. Give one, or shut the well with WELOPEN.")

    def _follow(self, record: Record) -> None:
        if record.keyword == "TSTEP":
            for length in next(iter(record.items.values())).get_raw_data_list():
                self._advance_to(tidy(self.times[-1] + length), record)
        elif record.keyword == "DATES":
            start = (date_of(self.deck, self.deck.records("START")[0]) if self.deck.has("START")
                     else datetime(1983, 1, 1))
            self._advance_to(tidy((date_of(self.deck, record) - start) / timedelta(days=1)), record)
        elif record.keyword == "WELSPECS":
            self._specify(record)
        elif record.keyword in ("COMPDAT", "WELTARG") or record.keyword.startswith("WCON"):
            for name in self.fixed:
                if fnmatchcase(name, record["WELL"]):
                    getattr(self, "_" + record.keyword.lower())(name, record)

    def _refuse(self, name: str, record: Record, what: str) -> None:
        self.deck.refuse(f"{record.keyword} gives the well {name} {what} at day "
                         f"{self.times[-1]:g}, which is not supported. Do without it.")

    def _specify(self, record: Record) -> None:
        name = record["WELL"]
        own = {"crossflow": record["CROSSFLOW"].upper().startswith("Y")}
        if (depth := record.given("REF_DEPTH")) is not None and depth >= 0:
            own["datum"] = 0 - depth
        if self.fixed.setdefault(name, own) != own:
            self._refuse(name, record, "another reference depth or rule for crossflow")
        if record["DENSITY_CALC"] != "SEG":
            self._refuse(name, record, f"the density {record['DENSITY_CALC']}")

    def _compdat(self, name: str, record: Record) -> None:
        self.completed.add(name)
        if record.given("D_FACTOR"):
            self._refuse(name, record, "a D-factor")
        if record["STATE"] == "AUTO":
            self._refuse(name, record, "the status AUTO")

    def _limits(self, name: str, record: Record, keys: dict[str, str], modes: list[str]) -> dict:
        """Those of the items that are given, under the case's keys."""
        if record["STATUS"] == "AUTO":
            self._refuse(name, record, "the status AUTO")
        if record["CMODE"] not in (*modes, "", None):
            self._refuse(name, record, f"the control {record['CMODE']}")
        if record.keyword in ("WCONPROD", "WCONINJE") and record.given("THP"):
            self._refuse(name, record, "a limit on THP")
        if "TYPE" in record.items and not record["TYPE"].startswith("WAT"):
            self._refuse(name, record, f"{record['TYPE']} to inject")
        return {key: record[item] or 0 for item, key in keys.items()
                if record.given(item) is not None or item == record["CMODE"] != "BHP"}

    def _default_pressure(self, injects: bool) -> dict:
        pressure = HIGHEST_PRESSURE if injects else ATMOSPHERE
        return {"injects": injects, "pressure": tidy(pressure / self.deck.units.pressure)}

    def _wconprod(self, name: str, record: Record) -> None:
        limits = self._limits(name, record, {**RATES, "BHP": "pressure"}, [*RATES, "BHP"])
        self.controls[name] = {**self._default_pressure(False), **limits,
                               "lacks_mode": not record["CMODE"]}

    def _wconinje(self, name: str, record: Record) -> None:
        keys = {"RATE": "rate", "RESV": "reservoir_rate", "BHP": "pressure"}
        limits = self._limits(name, record, keys, list(keys))
        self.controls[name] = {**self._default_pressure(True), **limits}

    def _observed(self, name: str, injects: bool, limits: dict) -> None:
        """From one observed rate to the next, a limit on the pressure that WELTARG set stays."""
        before = self.controls.get(name, {})
        self.controls[name] = {**self._default_pressure(injects), **limits, "is_observed": True}
        if before.get("is_observed") and before["injects"] == injects:
            self.controls[name]["pressure"] = before["pressure"]

    def _wconhist(self, name: str, record: Record) -> None:
        self._limits(name, record, {}, ["ORAT", "WRAT", "LRAT"])
        rates = {"ORAT": record["ORAT"], "WRAT": record["WRAT"]}
        rates["LRAT"] = rates["ORAT"] + rates["WRAT"]
        mode = record["CMODE"]
        self._observed(name, False, {RATES[mode]: rates[mode]})

    def _wconinjh(self, name: str, record: Record) -> None:
        self._observed(name, True, self._limits(name, record, {"RATE": "rate"}, ["RATE"]))

    def _weltarg(self, name: str, record: Record) -> None:
        keys = {**RATES, "BHP": "pressure"}
        if record["CMODE"] not in keys or name not in self.controls:
            self._refuse(name, record, f"a target on {record['CMODE']}")
        if self.controls[name]["injects"]:
            keys["WRAT"] = "rate"
        self.controls[name][keys[record["CMODE"]]] = record["NEW_VALUE"]

    def _advance_to(self, time: float, record: Record) -> None:
        if not time >= self.times[-1]:
            self.deck.refuse(f"{record.keyword} goes from day {self.times[-1]:g} to day {time:g}, "
                             "but time cannot run backwards.")
        self.reports += 1
        if time == self.times[-1]:
            return
        if self.is_changed:
            with self.deck.blaming():
                wells = self.evaluated.get_wells(self.reports - 1)
            by_name = {well.name: self._snapshot(well) for well in wells}
            self.snapshots.append((self.times[-1], by_name))
        self.is_changed = False
        self.times.append(time)

    def _snapshot(self, well: Any) -> dict:
        own = dict(self.controls.get(well.name, {}))
        for value in own.values():
            if isinstance(value, str):
                self.deck.refuse(f"the well {well.name} takes a limit from the UDQ {value}, "
                                 "which is not supported. Give a number.")
        if well.status() == "OPEN" and (not own or own.get("lacks_mode")):
            self.deck.refuse(f"the well {well.name} is open at day {self.times[-1]:g}, but has no "
                             "control mode. Give one in WCONPROD or WCONINJE, or shut the well.")
        own["open"] = well.status() != "SHUT"
        if well.status() == "STOP":
            own = {**self._default_pressure(False), **own, "rate": 0}
        own["indices"] = {}
        for connection in well.connections():
            cell = connection.pos[::-1]
            if not self.rock.active[cell]:
                continue
            if connection.sat_table_id != self.regions[cell]:
                self.deck.refuse(f"COMPDAT gives the well {well.name} a saturation table of its "
                                 "own, which is not supported. Leave that item to its default.")
            index = connection.cf / self.deck.units.well_index if connection.state == "OPEN" else 0
            own["indices"][connection.pos] = tidy(index)
        return own

    def _well(self, name: str) -> dict:
        """Empty for one that is never completed or never run."""
        states = [(time, wells.get(name, {})) for time, wells in self.snapshots]
        run = [own for _, own in states if "pressure" in own]
        cells = list(dict.fromkeys(cell for _, own in states[::-1]
                                   for cell in own.get("indices", {})))
        if run and not cells and name in self.completed:
            self.deck.refuse(f"COMPDAT connects the well {name} to inactive cells only. Move it to "
                             "active ones, or remove it.")
        if not (run and cells):
            return {}
        well: dict[str, Any] = {"name": re.sub(r"[^\w-]", "_", name), **self.fixed[name]}
        if "datum" not in well:
            first = next(iter(next(own["indices"] for _, own in states if own.get("indices"))))
            well["datum"] = self.rock.centre(*first)[2]
        idle = {"injects": run[0]["injects"], "open": False, "pressure": run[0]["pressure"]}
        for key in ("injects", "open"):
            value = in_time([(time, int(own.get(key, idle[key]))) for time, own in states])
            well[key] = value if isinstance(value, dict) else bool(value)
        for key in ("pressure", *RATES.values()):
            if any(key in own for own in run):
                well[key] = in_time([(time, own.get(key, idle.get(key, NO_LIMIT)))
                                     for time, own in states])
        well["connections"] = [
            {"at": self.rock.centre(*cell),
             "index": in_time([(time, own.get("indices", {}).get(cell, 0))
                               for time, own in states])}
            for cell in cells]
        return well
