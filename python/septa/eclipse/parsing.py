"""The keywords of a deck, without those that SKIP switches off."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from opm.io import action
from opm.io.parser import ParseContext, Parser

# Decks are read as Eclipse 100 reads them, so what follows SKIP300 counts.
SKIPS = ("SKIP", "SKIP100")


def parse(path: Path) -> Any:
    context = ParseContext()
    context.update("*", action.throw)
    for lapse in ("PARSE_RANDOM_SLASH", "PARSE_MISSING_DIMS_KEYWORD", "SUMMARY_*"):
        context.update(lapse, action.ignore)
    parser = Parser()
    with suppress(RuntimeError, ValueError, IndexError):
        parsed = parser.parse(str(path), context)
        if not any(name in parsed for name in SKIPS):
            return parsed
    # OPM's parser skips nothing, but can take a block as one string. It then does so from any
    # line that starts with these letters, which is why this is only the second try.
    for name in SKIPS:
        parser.add_keyword(json.dumps({"name": name, "sections": [], "code": {"end": "ENDSKIP"}}))
    return parser.parse(str(path), context)
