"""What a host's own process says about whether a person is there, which no payload does."""

import os

from msgspec import Struct

from gatepost.system import lineage


class HostProcess(Struct, frozen=True):
    """How a host was started."""

    argv: tuple[str, ...] = ()
    at_terminal: bool = False

    @classmethod
    def behind(cls, hook: int) -> "HostProcess":
        """Return the process that ran the hook. Nothing is known of one that has gone."""
        ancestors = lineage.behind(hook)
        if not ancestors:
            return cls()
        return cls(ancestors[0].argv, _at_terminal(ancestors[0].pid))

    def has_option(self, name: str) -> bool:
        return any(word.partition("=")[0] == name for word in self.argv)


def _at_terminal(pid: int) -> bool:
    """Return whether a process reads and writes a terminal. Without /proc the answer is no."""
    try:
        streams = [os.readlink(f"/proc/{pid}/fd/{descriptor}") for descriptor in (0, 1)]
    except OSError:
        return False
    return all(stream.startswith(("/dev/pts/", "/dev/tty")) for stream in streams)
