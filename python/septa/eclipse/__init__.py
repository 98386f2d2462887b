"""Turns an oil-water Eclipse deck into a case. Needs OPM's parser, and no compiled module."""

import math
import os
import re
from pathlib import Path
from typing import Union

from .._errors import Error

# A flood forgets the errors of its early steps. What is left is a lag of about one late step, so
# the length of the steps bounds the error in the oil, and the tolerance can be loose. The solver
# holds the errors of compression, which add up, to a tighter one of its own.
TOLERANCE = 0.05
FEWEST_STEPS = 100


def step_ends(reports: list[float]) -> list[float]:
    """The report times after the first, with long gaps divided evenly."""
    ends: list[float] = []
    for start, end in zip(reports, reports[1:]):
        parts = math.ceil((1 - 1e-9) * FEWEST_STEPS * (end - start) / reports[-1])
        ends += [start + (end - start) * part / parts for part in range(1, parts)] + [end]
    return ends


def from_eclipse(path: Union[str, os.PathLike]) -> dict:
    """The case of a .DATA file, in the deck's own units."""
    try:
        import opm.io  # noqa: F401
    except ImportError:
        raise Error("reading Eclipse decks needs OPM's parser. Install Debian's "
                    "python3-opm-common.", 4) from None
    try:
        return _case_of(Path(path))
    except UnicodeDecodeError as error:
        raise Error(f"{path}: the word {error.object!r} is not valid text. Write it in ASCII, "
                    "with plain spaces around it.") from None


def _case_of(path: Path) -> dict:
    from .deck import Deck
    from .fluids import fluids_of, initial_state_of
    from .rock import Rock
    from .schedule import Schedule

    deck = Deck(path)
    rock = Rock(deck)
    schedule = Schedule(deck, rock)
    flow = {"model": "two-phase", "units": deck.units.name,
            "gravity": 0 if deck.has("NOGRAV") else deck.units.gravity,
            **rock.properties(), **fluids_of(deck, rock), "initial": initial_state_of(deck, rock),
            "wells": schedule.wells()}
    *stops, end = step_ends(schedule.times)
    return {"name": re.sub(r"[^\w-]", "_", path.stem), "grid": rock.grid(), "flow": flow,
            "time": {"end": end, "tolerance": TOLERANCE, "stops": stops}}
