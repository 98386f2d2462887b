"""Flow and heat on structured grids."""

from ._errors import Error

__all__ = ["Error"]
