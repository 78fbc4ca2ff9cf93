"""Ending what a run left behind, on a system where orphans cannot be adopted, such as macOS.

Each process of the run inherits a variable that marks it, whichever group or session it moves to.
"""

import os
from contextlib import suppress

VARIABLE = "GATEPOST_RUN"
_ROUNDS = 5  # a stray may start another while it is being looked for


def new_mark() -> str:
    return os.urandom(8).hex()


def end_marked(mark: str) -> None:
    """Kill every process that has the mark."""
    import psutil

    for _ in range(_ROUNDS):
        marked = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get(VARIABLE) == mark
        ]
        if not marked:
            return
        for process in marked:
            with suppress(psutil.Error):
                process.kill()
