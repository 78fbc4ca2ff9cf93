"""What a host's own process says about whether a person is there, which no payload does."""

import os
from pathlib import Path

from msgspec import Struct


class HostProcess(Struct, frozen=True):
    argv: tuple[str, ...] = ()
    at_terminal: bool = False

    def has_option(self, *names: str) -> bool:
        return any(word.partition("=")[0] in names for word in self.argv)


def behind(hook: int) -> HostProcess:
    """The process that ran the hook. Nothing is known of one that has gone, or where there is no /proc."""
    try:
        host = _parent(Path(f"/proc/{hook}"))
        if any("/gatepost/hook.py" in word for word in _argv(host)):  # the shell in between
            host = _parent(host)
        streams = (os.readlink(host / "fd" / number) for number in "01")
        return HostProcess(_argv(host), all(it.startswith(("/dev/pts/", "/dev/tty")) for it in streams))
    except OSError:
        return HostProcess()


def _parent(process: Path) -> Path:
    return process.with_name((process / "stat").read_bytes().rpartition(b")")[2].split()[1].decode())


def _argv(process: Path) -> tuple[str, ...]:
    return tuple(os.fsdecode((process / "cmdline").read_bytes()).split("\0"))
