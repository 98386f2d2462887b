"""Flow and heat on structured grids. See docs/python.md."""

import importlib
from typing import TYPE_CHECKING, Any

from ._errors import Error

if TYPE_CHECKING:
    from ._commands import Convergence, converge, run
    from ._result import Result, open
    from ._simulation import Simulation
    from .eclipse import from_eclipse
    from .modflow import from_modflow

__all__ = ["Convergence", "Error", "Result", "Simulation", "converge", "from_eclipse",
           "from_modflow", "open", "run"]

# Each name is loaded when it is first used, so that what needs no compiled module runs without one.
_HOMES = {
    "Convergence": "_commands",
    "Result": "_result",
    "Simulation": "_simulation",
    "converge": "_commands",
    "from_eclipse": "eclipse",
    "from_modflow": "modflow",
    "open": "_result",
    "run": "_commands",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


if not TYPE_CHECKING:  # or a misspelt name would pass mypy
    def __getattr__(name: str) -> Any:
        if name not in (*_HOMES, "__version__"):
            raise AttributeError(f"module 'septa' has no attribute {name!r}")
        # NumPy must load its BLAS first. Conda's crashes if the system's is there already.
        importlib.import_module("numpy")
        if name == "__version__":
            return importlib.import_module("._core", __name__).version
        return getattr(importlib.import_module("." + _HOMES[name], __name__), name)
