"""The command lines that have each operating system enforce a set of rules."""

import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from gatepost.confinement.rules import Rules
from gatepost.system import process

# What root needs to own, unpack and serve files. With the rest it could undo the mounts or enter another process.
_ROOT_KEEPS = (
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETUID",
)
_PROBE_SECONDS = 60
_PROBING = threading.Lock()


def bubblewrap(rules: Rules) -> list[str]:
    """Process ids and the network stay the machine's own, so that pid files and servers work as they do outside."""
    argv = [
        "bwrap",
        "--ro-bind",
        "/",
        "/",
        "--dev-bind",
        "/dev",
        "/dev",
        "--bind",
        "/proc",
        "/proc",
    ]
    if os.getuid() == 0:
        argv += [
            "--cap-drop",
            "ALL",
            *(word for name in _ROOT_KEEPS for word in ("--cap-add", f"CAP_{name}")),
        ]
    sealed = []
    for path, access in rules.items():
        if access == "layer":
            argv += [
                "--tmpfs",
                path,
                *(
                    word
                    for entry in os.scandir(path)
                    if entry.path not in rules
                    for word in _kept(entry)
                ),
            ]
        elif access != "hidden":
            argv += ["--bind-try" if access == "write" else "--ro-bind-try", path, path]
        elif os.path.isdir(path):
            argv += ["--tmpfs", path]
            sealed += ["--remount-ro", path]
        else:
            argv += ["--dev-bind", os.devnull, path]
    return [*argv, *sealed, "--"]


def _kept(entry: os.DirEntry[str]) -> list[str]:
    if entry.is_symlink():
        return ["--symlink", os.readlink(entry), entry.path]
    return ["--ro-bind-try", entry.path, entry.path]


def landlock(rules: Rules) -> list[str]:
    launcher = Path(__file__).with_name("landlock.py")
    return [
        sys.executable,
        "-I",
        "-S",
        str(launcher),
        *(f"{access}:{path}" for path, access in rules.items()),
        "--",
    ]


def seatbelt(rules: Rules) -> list[str]:
    """The last matching clause wins. Paths go in as parameters, so that none is read as part of the profile."""
    clauses = [
        "(version 1)",
        "(allow default)",
        "(deny file-write*)",
        '(allow file-write* (subpath "/dev"))',
    ]
    parameters = []
    for number, (path, access) in enumerate(rules.items()):
        parameters += ["-D", f"P{number}={path}"]
        below = f'(subpath (param "P{number}"))'
        itself = f'(literal (param "P{number}"))'
        reading = "deny" if access == "hidden" else "allow"
        clauses += [
            f"({reading} file-read-data {below})",
            f"({reading} network-outbound (remote unix-socket {below}))",
            f"({'allow' if access == 'write' else 'deny'} file-write* {below})",
            f"(deny file-write-unlink {itself})",
        ]
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(clauses), *parameters, "--"]


MECHANISMS: dict[str, Callable[[Rules], list[str]]] = (
    {"seatbelt": seatbelt}
    if sys.platform == "darwin"
    else {"bubblewrap": bubblewrap, "landlock": landlock}
)


def available(search_path: str) -> str:
    """The first mechanism that works here, or "none". Containers and security modules often forbid an installed one."""
    with _PROBING:
        return _probe(search_path)


@cache
def _probe(search_path: str) -> str:
    for name, prefix in MECHANISMS.items():
        if _succeeds([*prefix({}), *process.shell(":")], search_path):
            return name
    return "none"


def landlock_mounts() -> bool:
    """Only a mount hides a file's name."""
    file = Path(__file__).resolve()
    return _succeeds(
        [*landlock({str(file.parent): "hidden"}), *process.shell('test ! -e "$0"'), str(file)],
        os.defpath,
    )


def _succeeds(argv: list[str], search_path: str) -> bool:
    return process.succeeds(argv, env={"PATH": search_path}, timeout=_PROBE_SECONDS)
