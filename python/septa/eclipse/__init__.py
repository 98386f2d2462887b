"""Turns an oil-water Eclipse deck into a case. Needs OPM's parser, and no compiled module."""

import os
import re
from pathlib import Path
from typing import Union

from .._errors import Error

# The deck's report steps do most to bound the steps, as in other reservoir simulators.
TOLERANCE = 0.05


def from_eclipse(path: Union[str, os.PathLike]) -> dict:
    """The case of a .DATA file, in the deck's own units."""
    try:
        import opm.io  # noqa: F401
    except ImportError:
        raise Error("reading Eclipse decks needs OPM's parser. Install Debian's "
                    "python3-opm-common.", 4) from None
    from .deck import Deck
    from .fluids import fluids_of, initial_state_of
    from .rock import Rock
    from .schedule import Schedule

    deck = Deck(Path(path))
    rock = Rock(deck)
    schedule = Schedule(deck, rock)
    flow = {"model": "two-phase", "units": deck.units.name,
            "gravity": 0 if deck.has("NOGRAV") else deck.units.gravity,
            **rock.properties(), **fluids_of(deck, rock), "initial": initial_state_of(deck, rock),
            "wells": schedule.wells()}
    *stops, end = schedule.times[1:]
    return {"name": re.sub(r"[^\w-]", "_", Path(path).stem), "grid": rock.grid(), "flow": flow,
            "time": {"end": end, "tolerance": TOLERANCE, "stops": stops}}
