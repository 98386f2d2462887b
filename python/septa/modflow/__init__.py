"""Turns a MODFLOW 6 simulation into a case. Needs FloPy, and no compiled module."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path
from typing import Union

from .._errors import Error

PathLike = Union[str, os.PathLike]


def read_simulation(path: PathLike) -> dict:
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
    case = read_simulation(path)
    from .._case_files import with_files
    folder = Path(tempfile.mkdtemp(prefix="septa-modflow-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return with_files(case, folder, keep_arrays=True)
