"""The installed packages through which an organisation adds policy, guidance and skills.

Every command reads the policy, and importing `importlib.metadata` would add a quarter to the time of `status`.
"""

import os
import re
import shlex
import sys
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from gatepost.config import POLICY_FILE
from gatepost.core.error import Exit, GatepostError

GROUP = "gatepost.organisation"


class Organisation(Struct, frozen=True):
    name: str
    package: str
    folder: Path

    @property
    def policy_file(self) -> Path:
        return self.folder / POLICY_FILE


def organisations() -> tuple[Organisation, ...]:
    """In the order of their names."""
    return _installed(tuple((it, os.stat(it).st_mtime_ns) for it in _sites()))


def watched() -> list[Path]:
    """What changes when an organisation's policy does."""
    return [*map(Path, _sites()), *(it.policy_file for it in organisations())]


def _sites() -> list[str]:
    """Not the rest of the path, on which a repository could pose as a package."""
    return [
        it
        for it in sys.path
        if it.endswith(("site-packages", "dist-packages")) and os.path.isdir(it)
    ]


@lru_cache(maxsize=1)
def _installed(sites: tuple[tuple[str, int], ...]) -> tuple[Organisation, ...]:
    records = (
        f"{site}/{name}"
        for site, _ in sites
        for name in os.listdir(site)
        if name.endswith(".dist-info")
    )
    declared = {pair for record in records for pair in _declared(f"{record}/entry_points.txt")}
    return tuple(_located(*it) for it in sorted(declared))


def _declared(file: str) -> list[tuple[str, str]]:
    try:
        with open(file, "rb") as stream:
            group = stream.read().partition(f"[{GROUP}]".encode())[2].partition(b"\n[")[0]
    except FileNotFoundError:
        return []
    return re.findall(r"(?m)^(\w[^=\n]*?)\s*=\s*([\w.]+)", group.decode()) if group else []


def _located(name: str, package: str) -> Organisation:
    from importlib import invalidate_caches
    from importlib.util import find_spec

    invalidate_caches()
    top, *inner = package.split(".")
    spec = find_spec(top)
    folders = (Path(it, *inner) for it in (spec and spec.submodule_search_locations) or ())
    if folder := next((it for it in folders if it.is_dir()), None):
        return Organisation(name, package, folder)
    message = (
        f"The entry point `{name}` in `{GROUP}` names `{package}`, which is not an installed "
        "package."
    )
    raise GatepostError(
        "bad-config", message, f"uv pip list --python {shlex.quote(sys.executable)}", Exit.USAGE
    )
