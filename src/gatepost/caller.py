"""Who is calling an operation, told from the process's ancestors."""

from msgspec import Struct

from gatepost.places import Places
from gatepost.process import KEEPER


class Caller(Struct, frozen=True):
    operator: bool
    description: str
    session: str = ""  # the live session that the call comes from, as its host names it


def identify(places: Places) -> Caller:
    import psutil

    for ancestor in psutil.Process().parents():
        try:
            argv = ancestor.cmdline()
        except psutil.Error:
            continue
        if len(argv) > 1 and argv[1].endswith(f"/gatepost/{KEEPER.name}"):
            return Caller(False, "an agent or a check that Gatepost started")
    return Caller(True, "an operator")
