"""`septa run` and `septa converge` as functions."""

import json
from pathlib import Path
from typing import Any, Mapping, Optional

from . import _core
from ._case import Case, PathLike, device_of, draft_of, path_of, saved, with_saved_tables
from ._errors import Error
from ._progress import progress_bar
from ._result import Result, open
from ._simulation import Simulation


def run(case: Case, output: Optional[PathLike] = None, device: str = "auto",
        set: Optional[Mapping[str, Any]] = None, *, overwrite: bool = False, resume: bool = False,
        progress: Optional[bool] = None) -> Result:
    """Runs a case to its end. With `output`, it writes that folder as the command line does."""
    if output is None:
        if resume:
            raise Error("only a run that is written can be resumed. Give it output=FOLDER.")
        return Simulation(case, device, set, progress).solve().result()
    folder, chosen = path_of(output, "output"), device_of(device)
    place = Path(output)
    draft_of(case, set).check()  # a faulty case must leave nothing behind
    draft = draft_of(with_saved_tables(case, place), set,
                     lambda key, npy: saved(place, key, npy, ".npy"))
    with progress_bar(progress) as report:
        _core.run(draft, folder, chosen, bool(overwrite), bool(resume), report)
    return open(output)


class Convergence(dict[str, dict[str, Any]]):
    """convergence.json. It prints as the command line's table."""

    __module__ = "septa"
    table = ""

    def __repr__(self) -> str:
        return self.table.rstrip("\n")


def converge(case: Case, output: Optional[PathLike] = None, device: str = "auto",
             set: Optional[Mapping[str, Any]] = None, *,
             progress: Optional[bool] = None) -> Convergence:
    """Runs a case on coarser grids too, and estimates the error of each number of its summary."""
    folder = None if output is None else path_of(output, "output")
    with progress_bar(progress) as report:
        text, table = _core.converge(draft_of(case, set), folder, device_of(device), report)
    estimates = Convergence(json.loads(text))
    estimates.table = table
    return estimates
