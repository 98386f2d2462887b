"""`python -m septa`, which is also the `septa` command that pip installs."""

import os
import signal
import sys
from pathlib import Path
from typing import Callable

from ._errors import Error
from ._import import import_command

# The commands that are written in Python. Each takes its arguments, and returns the exit status.
COMMANDS: dict[str, Callable[[list[str]], int]] = {"import": import_command}


def main() -> int:
    arguments = sys.argv[1:]
    try:
        if arguments and arguments[0] in COMMANDS:
            return COMMANDS[arguments[0]](arguments[1:])
        program = Path(__file__).parent / "bin" / "septa"
        if not program.exists():
            raise Error("this command needs the compiled package. Install it with pip.", 4)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
        os.execv(program, ["septa", *arguments])
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return error.status


if __name__ == "__main__":
    sys.exit(main())
