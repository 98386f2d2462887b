"""Turns a MODFLOW 6 simulation into a case. Needs FloPy, and no compiled module."""

import argparse
import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Union

from .._errors import Error

PathLike = Union[str, os.PathLike]


def _convert(path: PathLike) -> dict:
    try:
        import flopy  # noqa: F401
    except ImportError:
        raise Error("reading MODFLOW models needs FloPy. Install the package flopy.", 4) from None
    from .flow import convert
    return convert(Path(path))


def from_modflow(path: PathLike) -> dict:
    """The case of an `mfsim.nam`, or of the folder that holds one.

    Its lists of cells are files in a temporary folder, which lasts as long as the program.
    """
    case = _convert(path)
    from .case_files import with_files
    folder = Path(tempfile.mkdtemp(prefix="septa-modflow-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return with_files(case, folder, keep_arrays=True)


def import_command(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="septa import", description="Turns a MODFLOW 6 "
                                     "simulation into DIR/case.yaml and its data.")
    parser.add_argument("file", metavar="FILE", help="an mfsim.nam, or the folder that holds one")
    parser.add_argument("-o", "--output", metavar="DIR", type=Path, required=True,
                        help="a new or empty folder")
    options = parser.parse_args(arguments)
    case = _convert(options.file)
    from .case_files import write_case
    print(f"Wrote {write_case(case, options.output)}", file=sys.stderr)
    return 0
