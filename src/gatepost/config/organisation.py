"""The installed packages through which an organisation adds policy, guidance and skills.

Their entry points are read by hand. Every command reads the policy, and importing
`importlib.metadata` would add a quarter to the time of `status`.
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
    """An installed package that declares an entry point in `GROUP`."""

    name: str
    package: str
    folder: Path

    @property
    def policy_file(self) -> Path:
        return self.folder / POLICY_FILE


def organisations() -> tuple[Organisation, ...]:
    """Return the installed organisations, in the order of their names."""
    return _installed(tuple((site, os.stat(site).st_mtime_ns) for site in _sites()))


def watched() -> list[Path]:
    """Return the paths that change when an organisation's policy does."""
    policy_files = [organisation.policy_file for organisation in organisations()]
    return [*map(Path, _sites()), *policy_files]


def _sites() -> list[str]:
    """Return the folders of installed packages. Elsewhere a repository could pose as one."""
    return [
        folder
        for folder in sys.path
        if folder.endswith(("site-packages", "dist-packages")) and os.path.isdir(folder)
    ]


@lru_cache(maxsize=1)
def _installed(sites: tuple[tuple[str, int], ...]) -> tuple[Organisation, ...]:
    """Find the organisations. Each site comes with its time, which ends the caching."""
    declared: set[tuple[str, str]] = set()
    for site, _ in sites:
        for name in os.listdir(site):
            if name.endswith(".dist-info"):
                declared.update(_declared(f"{site}/{name}/entry_points.txt"))
    return tuple(_located(name, package) for name, package in sorted(declared))


def _declared(file: str) -> list[tuple[str, str]]:
    """Return the name and the package of each entry point that a file has in `GROUP`."""
    try:
        with open(file, "rb") as stream:
            group = stream.read().partition(f"[{GROUP}]".encode())[2].partition(b"\n[")[0]
    except FileNotFoundError:
        return []
    if not group:
        return []
    return re.findall(r"(?m)^(\w[^=\n]*?)\s*=\s*([\w.]+)", group.decode())


def _located(name: str, package: str) -> Organisation:
    """Find a package's folder, without importing the package."""
    from importlib import invalidate_caches
    from importlib.util import find_spec

    invalidate_caches()
    top, *inner = package.split(".")
    spec = find_spec(top)
    if spec and spec.submodule_search_locations:
        for location in spec.submodule_search_locations:
            folder = Path(location, *inner)
            if folder.is_dir():
                return Organisation(name, package, folder)
    message = (
        f"The entry point `{name}` in `{GROUP}` names `{package}`, which is not an installed "
        "package."
    )
    next_command = f"uv pip list --python {shlex.quote(sys.executable)}"
    raise GatepostError("bad-config", message, next_command, Exit.USAGE)
