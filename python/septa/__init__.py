"""Flow and heat on structured grids."""

from ._errors import Error
from .modflow import from_modflow

__all__ = ["Error", "from_modflow"]
