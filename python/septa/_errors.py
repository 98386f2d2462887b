"""The failures of Septa. This module needs no compiled code."""


class Error(Exception):
    """A failure, with the message and the exit `status` that the command line would give."""

    def __init__(self, message: str, status: int = 2) -> None:
        super().__init__(message)
        self.status = status
