"""Runs a command under Landlock: `ACCESS:PATH... -- COMMAND...`, with parents first.

Landlock grants a directory with all that is in it, and cannot take a part back. So a directory that
holds an exception is granted entry by entry, and takes no new ones.
"""

import ctypes
import os
import signal
import struct
import sys

# the same on every architecture
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_TRUNCATE = 1 << 14
_CHANGE_ENTRIES = 0b11_1111_1111_0000  # remove, make, and move between directories
_CONNECT = 1 << 16  # to a unix socket
_KNOWS_CONNECT = 9  # the version of Landlock
_ABSTRACT_SOCKETS = 1
_KNOWS_SCOPES = 6
_FILE_RIGHTS = _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONNECT
_RIGHTS = {
    "hidden": 0,
    "read": _READ_FILE | _CONNECT,
    "write": _FILE_RIGHTS | _CHANGE_ENTRIES,
}
_NO_NEW_PRIVILEGES = 38
_DROP_CAPABILITY = 24
# The numbers of the capabilities that root keeps under bubblewrap too.
_ROOT_KEEPS = (0, 1, 3, 4, 5, 6, 7, 10, 31)

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes | None) -> int:
    result: int = getattr(_libc, function)(
        *(
            ctypes.c_long(argument) if isinstance(argument, int) else argument
            for argument in arguments
        )
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _grants(
    rules: dict[str, str], path: str = "/", inherited: str = "hidden"
) -> list[tuple[str, int]]:
    """Return rights that add up to the rules at and below a path."""
    access = rules.get(path, inherited)
    below = {rule: rules[rule] for rule in rules if _is_below(rule, path)}
    shared = _RIGHTS[access]
    for access_below in below.values():
        shared &= _RIGHTS[access_below]
    if shared == _RIGHTS[access]:
        parts = [rule for rule in below if not any(_is_below(rule, other) for other in below)]
    else:
        parts = [entry.path for entry in _entries(path) if not entry.is_symlink()]
    return [(path, shared), *(grant for part in parts for grant in _grants(below, part, access))]


def _is_below(path: str, folder: str) -> bool:
    return path != folder and path.startswith(folder.rstrip("/") + "/")


def _entries(directory: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(directory))
    except OSError:
        return []


def _restrict(granted: list[tuple[str, int]]) -> None:
    version = _call("syscall", _CREATE_RULESET, None, 0, 1)
    if version < 3:
        raise OSError("before Linux 6.2, Landlock lets any file be truncated")
    handled = _RIGHTS["write"]
    if version < _KNOWS_CONNECT:
        handled &= ~_CONNECT
    scoped = _ABSTRACT_SOCKETS if version >= _KNOWS_SCOPES else 0
    attributes = struct.pack("3Q", handled, 0, scoped)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    for path, rights in granted:
        try:
            handle = os.open(path, os.O_PATH)
        except OSError:
            continue  # gone since it was listed, and so not granted
        rights &= handled if os.path.isdir(handle) else handled & _FILE_RIGHTS
        if rights:
            _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, handle), 0)
        os.close(handle)
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    for capability in set(range(64)).difference(_ROOT_KEEPS):
        # fails past the last one, and for those who hold none
        _libc.prctl(_DROP_CAPABILITY, capability, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)


def main(arguments: list[str]) -> None:
    end = arguments.index("--")
    rules = {path: access for access, _, path in (rule.partition(":") for rule in arguments[:end])}
    _restrict(_grants(rules))
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(arguments[end + 1], arguments[end + 1 :])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"gatepost: cannot start the command under Landlock: {error}")
