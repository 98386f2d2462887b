"""The progress bar."""

import contextlib
import sys
from typing import Any, Callable, Iterator, Optional

Report = Callable[[float, int, float], None]


def in_notebook() -> bool:
    return "ipykernel" in sys.modules


@contextlib.contextmanager
def progress_bar(wanted: Optional[bool]) -> Iterator[Optional[Report]]:
    """It appears at the first report, so short runs show none. None wants one in a notebook."""
    bar: Any = None

    def report(fraction: float, step: int, time: float) -> None:
        nonlocal bar
        if bar is None:
            from tqdm.auto import tqdm

            bar = tqdm(total=1, leave=False, mininterval=0, miniters=0,
                       bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}")
        bar.set_postfix_str(f"step {step}, t = {time:.6g}" if step else "solving", refresh=False)
        bar.update(min(fraction, 1) - bar.n)

    try:
        yield report if (in_notebook() if wanted is None else wanted) else None
    finally:
        if bar is not None:
            bar.close()
