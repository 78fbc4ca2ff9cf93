"""Prepares what bubblewrap cannot, and becomes a command: `STEP... -- COMMAND...`.

    --enter                          make a mount namespace, in a user namespace unless this is root
    --overlay UPPER WORK LOWER...    cover UPPER with an overlay of itself on the others
    --own-network                    make a network namespace, with its loopback up
    --listen SOCKET HOST:PORT...     listen on each address, and send the sockets to SOCKET

Every run waits for this script, so it imports only modules that are written in C.
"""

import _ctypes
import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys

_NEW_MOUNTS = 0x20000
_NEW_USERS = 0x10000000
_NEW_NETWORK = 0x40000000
_RECURSIVE_SLAVE = 0x4000 | 0x80000
_SET_INTERFACE_FLAGS = 0x8914
_LOOPBACK_UP = b"lo".ljust(16, b"\0") + (1).to_bytes(2, sys.byteorder).ljust(24, b"\0")


class _Function(_ctypes.CFuncPtr):
    _flags_ = _ctypes.FUNCFLAG_CDECL | _ctypes.FUNCFLAG_USE_ERRNO


class _Library:
    _handle = _ctypes.dlopen(None)  # type: ignore[arg-type]


def _call(function: str, *arguments: int | bytes | None) -> None:
    if _Function((function, _Library))(*arguments) < 0:  # type: ignore[arg-type]
        number = _ctypes.get_errno()
        raise OSError(number, f"{function}: {posix.strerror(number)}")


def _enter() -> None:
    user = posix.getuid()
    group = posix.getgid()
    _call("unshare", _NEW_MOUNTS | (_NEW_USERS if user else 0))
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, line in maps.items():
            with open(f"/proc/self/{name}", "wb") as file:
                file.write(line.encode())
    _call("mount", None, b"/", None, _RECURSIVE_SLAVE, None)


def _overlay(upper: str, work: str, *lowers: str) -> None:
    def handle(path: str) -> str:
        """A comma or a colon in a path would be read as part of the options."""
        return f"/proc/self/fd/{posix.open(path, posix.O_PATH)}"

    posix.mkdir(work)
    layers = ":".join(map(handle, lowers))
    # Without `volatile`, the end of each run would wait until the whole disk is written.
    options = (
        f"userxattr,volatile,upperdir={handle(upper)},workdir={handle(work)},lowerdir={layers}"
    )
    _call("mount", b"overlay", handle(upper).encode(), b"overlay", 0, options.encode())


def _own_network() -> None:
    _call("unshare", _NEW_NETWORK)
    any_socket = _socket.socket()
    _call("ioctl", any_socket.fileno(), _SET_INTERFACE_FLAGS, _LOOPBACK_UP)


def _listen(handover: str, *addresses: str) -> None:
    listeners = []
    for address in addresses:
        host, _, port = address.rpartition(":")
        try:
            listener = _socket.socket(_socket.AF_INET6 if ":" in host else _socket.AF_INET)
            listener.bind((host.encode(), int(port)))
        except OSError as error:
            if ":" in host:  # the system has no IPv6
                continue
            raise OSError(f"cannot listen on {address}: {error.strerror}") from None
        listener.listen(_socket.SOMAXCONN)
        listeners.append(listener)
    gateway = _socket.socket(_socket.AF_UNIX)
    # The whole path may be too long for a socket's address.
    gateway.connect(f"/proc/self/fd/{posix.open(handover, posix.O_PATH)}")
    numbers = b"".join(listener.fileno().to_bytes(4, sys.byteorder) for listener in listeners)
    gateway.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)])


def _become(command: list[str]) -> None:
    for ignored_by_python in _signal.SIGPIPE, _signal.SIGXFSZ:
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    # Python has added to the environment where the locale is C. This is how it came.
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0") if entry]
    if not command[0].startswith("/"):
        command = ["/usr/bin/env", *command]
    posix.execve(command[0], command, {name: value for name, _, value in entries})


def main(arguments: list[str]) -> None:
    end = arguments.index("--")
    steps: list[list[str]] = []
    for word in arguments[:end]:
        if word.startswith("--"):
            steps.append([])
        steps[-1].append(word)
    for step, *words in steps:
        match step:
            case "--enter":
                _enter()
            case "--overlay":
                _overlay(*words)
            case "--own-network":
                _own_network()
            case "--listen":
                _listen(*words)
    _become(arguments[end + 1 :])


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"gatepost: cannot confine the command: {error}")
