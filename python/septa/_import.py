"""`python -m septa import`. This module needs no compiled code."""

import argparse
import sys
from pathlib import Path

from .eclipse import from_eclipse
from .modflow import read_simulation


def import_command(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="septa import", description="Turns a MODFLOW 6 "
                                     "simulation or an Eclipse deck into DIR/case.yaml and its "
                                     "data.")
    parser.add_argument("file", metavar="FILE", type=Path,
                        help="a .DATA deck, an mfsim.nam, or the folder that holds one")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True,
                        help="a new or empty folder")
    options = parser.parse_args(arguments)
    if options.file.suffix.upper() == ".DATA":
        case, source = from_eclipse(options.file), "an Eclipse deck"
    else:
        case, source = read_simulation(options.file), "MODFLOW 6"
    from ._case_files import write_case
    print(f"Wrote {write_case(case, options.output, source)}", file=sys.stderr)
    return 0
