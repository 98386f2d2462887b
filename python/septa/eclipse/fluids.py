"""The PROPS and SOLUTION sections."""

from typing import Any

import numpy as np

from .deck import Deck, Record, tidy
from .rock import Rock


def rows_of(table: np.ndarray) -> list[list[float]]:
    return [[tidy(value) for value in row] for row in table]


def single(deck: Deck, rock: Rock, name: str, entries: list) -> Any:
    """The entry that PVTNUM picks, which must be the same everywhere."""
    numbers = np.unique(deck.array("PVTNUM", 1)[rock.active]).astype(int)
    if numbers[0] < 1 or numbers[-1] > len(entries):
        deck.refuse(f"PVTNUM runs from {numbers[0]} to {numbers[-1]}, but {name} has "
                    f"{len(entries)} entries. Add to it.")
    if any(entries[number - 1] != entries[numbers[0] - 1] for number in numbers):
        deck.refuse(f"PVTNUM picks several entries of {name}, which is not supported. Use one.")
    return entries[numbers[0] - 1]


def constants(deck: Deck, rock: Rock, name: str, keys: list[str]) -> dict:
    """The first items of a record, under these keys. An empty record repeats the one before."""
    entries: list[dict] = []
    for record in deck.records(name):
        is_empty = all(record.given(item) is None for item in record.items)
        entries.append(entries[-1] if is_empty and entries
                       else {key: record[item] for key, item in zip(keys, record.items)})
    found = single(deck, rock, name, entries)
    for key, value in found.items():
        if value is None:
            deck.refuse(f"{name} leaves out the {key.replace('_', ' ')}. Give it.")
    return found


def curves_of(deck: Deck) -> list[np.ndarray]:
    if deck.require("SWOF", "SWFN").name == "SWOF":
        return deck.tables("SWOF", 4)
    merged = []
    for water, oil in zip(deck.tables("SWFN", 3), deck.tables("SOF2", 2)):
        s = np.unique(np.round(np.concatenate([water[:, 0], 1 - oil[:, 0]]), 12))
        s = s[(s >= water[0, 0] - 1e-12) & (s <= water[-1, 0] + 1e-12)]
        merged.append(np.column_stack([s, np.interp(s, water[:, 0], water[:, 1]),
                                       np.interp(np.round(1 - s, 12), oil[:, 0], oil[:, 1]),
                                       np.interp(s, water[:, 0], water[:, 2])]))
    return merged


def fluids_of(deck: Deck, rock: Rock) -> dict:
    keys = ["reference", "volume_factor", "compressibility", "viscosity", "viscosibility"]
    densities = constants(deck, rock, "DENSITY", ["oil", "water"])
    if deck.require("PVDO", "PVCDO").name == "PVCDO":
        oil = constants(deck, rock, "PVCDO", keys)
    else:
        oil = {"table": single(deck, rock, "PVDO", list(map(rows_of, deck.tables("PVDO", 3))))}
    found = {"water": {"density": densities["water"], **constants(deck, rock, "PVTW", keys)},
             "oil": {"density": densities["oil"], **oil},
             "curves": [{"table": rows_of(table)} for table in curves_of(deck)],
             "region": rock.value(deck.array("SATNUM", 1))}
    if deck.has("ROCK"):
        found["rock"] = constants(deck, rock, "ROCK", ["reference", "compressibility"])
    return found


def equilibrium_of(deck: Deck, record: Record) -> dict:
    if record["DATUM_PRESSURE"] is None:
        deck.refuse("EQUIL leaves out the pressure at the datum. Give it.")
    # The cells are level, so slices of either sign's kind are the same.
    return {"pressure": record["DATUM_PRESSURE"], "at": 0 - record["DATUM_DEPTH"],
            "contact": 0 - record["OWC"], "capillary": record["PC_OWC"],
            "slices": max(2 * abs(record["OIP_INIT"]), 1)}


def initial_state_of(deck: Deck, rock: Rock) -> dict:
    if not deck.has("EQUIL"):
        return {"pressure": rock.value(deck.array("PRESSURE") / deck.units.pressure),
                "saturation": rock.value(deck.array("SWAT"))}
    if deck.has("NOGRAV"):
        deck.refuse("EQUIL needs gravity, which NOGRAV turns off. Give PRESSURE and SWAT.")
    return {"equilibrium": [equilibrium_of(deck, record) for record in deck.records("EQUIL")],
            "region": rock.value(deck.array("EQLNUM", 1))}
