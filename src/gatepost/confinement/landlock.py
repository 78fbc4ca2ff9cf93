"""Runs a command under Landlock: `python -I -S landlock.py ACCESS:PATH... -- COMMAND...`, with parents first.

Landlock grants a directory with all that is in it, and cannot take a part back. So where the kernel gives us a mount
namespace, mounts cover the exceptions. Where it does not, a directory that holds an exception is granted entry by
entry, and takes no new ones.
"""

import ctypes
import os
import signal
import struct
import sys
from contextlib import suppress

# the same on every architecture
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_MOUNT_SETATTR = 442
_WRITE_FILE = 1 << 1
_READ_FILE = 1 << 2
_TRUNCATE = 1 << 14
_CHANGE_ENTRIES = 0b11_1111_1111_0000  # remove, make, and move between directories
_FILE_RIGHTS = _WRITE_FILE | _READ_FILE | _TRUNCATE
_RIGHTS = {
    "hidden": 0,
    "read": _READ_FILE,
    "layer": _READ_FILE,
    "write": _FILE_RIGHTS | _CHANGE_ENTRIES,
}
_NEW_MOUNTS = 0x20000
_NEW_USERS = 0x10000000
_BIND = 0x1000
_RECURSIVE = 0x4000
_SLAVE = 0x80000
_AT_CWD = -100
_AT_RECURSIVE = 0x8000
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


def _enter_namespace() -> None:
    user = os.getuid()
    group = os.getgid()
    _call("unshare", _NEW_MOUNTS | (_NEW_USERS if user else 0))
    if user:
        for name, line in (
            ("setgroups", "deny"),
            ("uid_map", f"{user} {user} 1"),
            ("gid_map", f"{group} {group} 1"),
        ):
            with open(f"/proc/self/{name}", "w") as file:
                file.write(line)
    _call("mount", None, b"/", None, _RECURSIVE | _SLAVE, None)


def _may_mount() -> bool:
    """Tried in a child, since a namespace that turns out to be useless cannot be left."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        _enter_namespace()
    except OSError:
        os._exit(1)
    os._exit(0)


def _mount(rules: dict[str, str]) -> None:
    _enter_namespace()
    sources = {path: f"/proc/self/fd/{os.open(path, os.O_PATH)}" for path in rules}
    for path, access in rules.items():
        source = sources[path]
        _make_mount_point(path, source)
        if access in ("read", "write"):
            _bind(source, path, writable=access == "write")
        elif os.path.isdir(path):
            _call("mount", b"tmpfs", os.fsencode(path), b"tmpfs", 0, b"mode=755")
        else:
            _bind(os.devnull, path, writable=False)
        if access == "layer":
            _show_entries(source, path)
    for path, access in rules.items():
        if access == "hidden":
            _seal(path, 0)
    os.chdir(os.getcwd())  # the old working directory lies beneath the new mounts


def _bind(source: str, path: str, *, writable: bool) -> None:
    _call("mount", os.fsencode(source), os.fsencode(path), None, _BIND | _RECURSIVE, None)
    if not writable:
        _seal(path, _AT_RECURSIVE)


def _seal(path: str, flags: int) -> None:
    _call(
        "syscall",
        _MOUNT_SETATTR,
        _AT_CWD,
        os.fsencode(path),
        flags,
        struct.pack("4Q", 1, 0, 0, 0),
        32,
    )


def _show_entries(source: str, layer: str) -> None:
    for entry in _entries(source):
        path = f"{layer}/{entry.name}"
        with suppress(FileNotFoundError):  # gone since it was listed
            if entry.is_symlink():
                os.symlink(os.readlink(entry), path)
            else:
                _make_mount_point(path, entry.path)
                _bind(entry.path, path, writable=False)


def _make_mount_point(path: str, source: str) -> None:
    """One is missing only inside a hidden directory or a layer."""
    if not os.path.exists(path):
        is_directory = os.path.isdir(source)
        os.makedirs(path if is_directory else os.path.dirname(path), exist_ok=True)
        if not is_directory:
            os.mknod(path)


def _grants(
    rules: dict[str, str], path: str = "/", inherited: str = "read"
) -> list[tuple[str, int]]:
    """Rights that add up to the rules, for a system where nothing can be taken back."""
    access = rules.get(path, inherited)
    rights = _RIGHTS[access]
    below = {
        rule: access
        for rule, access in rules.items()
        if rule.startswith(path.rstrip("/") + "/") and rule != path
    }
    shared = rights
    for access_below in below.values():
        shared &= _RIGHTS[access_below]
    if shared == rights:
        return [
            (path, rights),
            *((rule, _RIGHTS[access_below]) for rule, access_below in below.items()),
        ]
    entries = [entry.path for entry in _entries(path) if not entry.is_symlink()]
    return [
        (path, shared),
        *(grant for entry in entries for grant in _grants(below, entry, access)),
    ]


def _entries(directory: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(directory))
    except OSError:
        return []


def _provide_scratch(rules: dict[str, str]) -> None:
    """A temporary directory that holds an exception takes no new entries, so one inside it stands in."""
    shared = os.path.realpath(os.environ.get("TMPDIR") or "/tmp")
    if any(path.startswith(f"{shared}/") and access != "write" for path, access in rules.items()):
        os.environ["TMPDIR"] = own = f"{shared}/gatepost-scratch-{os.getuid()}"
        os.makedirs(own, mode=0o700, exist_ok=True)
        if os.path.islink(own) or os.stat(own).st_uid != os.getuid():
            raise OSError(f"{own} is not a directory of yours. Remove it, or set TMPDIR")


def _restrict(granted: list[tuple[str, int]]) -> None:
    version = _call("syscall", _CREATE_RULESET, None, 0, 1)
    if version < 3:
        raise OSError("before Linux 6.2, Landlock lets any file be truncated")
    ruleset = _call("syscall", _CREATE_RULESET, struct.pack("Q", _RIGHTS["write"]), 8, 0)
    for path, rights in granted:
        try:
            handle = os.open(path, os.O_PATH)
        except OSError:
            continue  # gone since it was listed, and so not granted
        if rights := rights if os.path.isdir(handle) else rights & _FILE_RIGHTS:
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
    if _may_mount():
        _mount(rules)
        rules = {path: "write" for path, access in rules.items() if access in ("write", "layer")}
    else:
        # Landlock has no say over a socket, so a rule for one would only shut its directory.
        rules = {
            path: access
            for path, access in rules.items()
            if os.path.isdir(path) or os.path.isfile(path)
        }
        _provide_scratch(rules)
    _restrict(_grants(rules | {"/dev": "write"}))
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execvp(arguments[end + 1], arguments[end + 1 :])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"gatepost: cannot start the command under Landlock: {error}")
