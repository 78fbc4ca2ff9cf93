"""A weaker mechanism, for macOS: a Seatbelt profile that denies whatever it does not name."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gatepost.confinement.mechanisms import Start
from gatepost.confinement.mechanisms.stand_in import without_mounts
from gatepost.confinement.rules import HIDDEN, Access, PathRules, Rules, parents
from gatepost.core.data import load_text
from gatepost.core.files import remove_tree

# From <unistd.h>. Python has no names for them.
_CS_DARWIN_USER_TEMP_DIR = 65537
_CS_DARWIN_USER_CACHE_DIR = 65538
_OPEN_NETWORK = (
    '(allow network-outbound (remote ip "*:*"))',
    '(allow network-outbound (literal "/private/var/run/mDNSResponder"))',
    '(allow mach-lookup (global-name "com.apple.SystemConfiguration.DNSConfiguration"))',
    '(allow mach-lookup (global-name "com.apple.networkd" "com.apple.dnssd.service"))',
)


class Seatbelt:
    """Runs a command under `sandbox-exec`."""

    name = "seatbelt"
    mounts = False
    overlays = False

    def start(self, rules: Rules, env: Mapping[str, str]) -> Start:
        paths, moved_env = without_mounts(rules, env)
        return command(paths, closed_network=rules.network is not None), moved_env


def command(paths: PathRules, *, closed_network: bool) -> list[str]:
    """Return the words that start a command under a profile, whose last matching clause wins.

    Paths go in as parameters, so that none is read as part of the profile.
    """
    clauses = [load_text("confinement/mechanisms/seatbelt.sb")]
    if not closed_network:
        clauses += _OPEN_NETWORK
    on_the_way = {parent for path in paths if paths[path] != HIDDEN for parent in parents(path)}
    parameters = []
    for number, (path, rule) in enumerate(paths.items()):
        parameters += ["-D", f"P{number}={path}"]
        clauses += _clauses(f'(param "P{number}")', rule.access, on_the_way=path in on_the_way)
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(clauses), *parameters, "--"]


def _clauses(path: str, access: Access, *, on_the_way: bool) -> list[str]:
    below = f"(subpath {path})"
    reading = "deny" if access is Access.HIDDEN else "allow"
    writing = "allow" if access is Access.WRITE else "deny"
    clauses = [
        f"({reading} file-read* {below})",
        f"({reading} network-outbound (remote unix-socket {below}))",
        f"({writing} file-write* {below})",
        f"({writing} network-bind network-inbound (local unix-socket {below}))",
        # Renaming a path would take it out from under its rule.
        f"(deny file-write-unlink (literal {path}))",
    ]
    if access is Access.HIDDEN and not on_the_way:
        # Yarn and others stop at a file that they can see and not read.
        clauses.append(f"(deny file-read-metadata file-test-existence {below})")
    return clauses


@contextmanager
def own_user_folders() -> Iterator[tuple[list[str], dict[str, str]]]:
    """Yield throwaway folders in the user's temporary and cache folders, and their variables.

    On macOS, `mktemp`, `xcrun`, clang and Swift use those whatever TMPDIR says. Elsewhere there
    are none.
    """
    folders: list[str] = []
    variables: dict[str, str] = {}
    with ExitStack() as stack:
        if sys.platform == "darwin":
            suffix = f"gatepost-{os.urandom(4).hex()}"
            for name in (_CS_DARWIN_USER_TEMP_DIR, _CS_DARWIN_USER_CACHE_DIR):
                folder = Path(os.confstr(name) or "/tmp", suffix).resolve()
                folder.mkdir(mode=0o700, exist_ok=True)
                stack.callback(remove_tree, folder)
                folders.append(str(folder))
            variables["DIRHELPER_USER_DIR_SUFFIX"] = suffix
            variables["CLANG_MODULE_CACHE_PATH"] = f"{folders[-1]}/clang"
        yield folders, variables
