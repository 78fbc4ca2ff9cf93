"""What a host's own process says about whether a person is there, which no payload does."""

import os

from msgspec import Struct


class HostProcess(Struct, frozen=True):
    argv: tuple[str, ...] = ()
    at_terminal: bool = False

    @classmethod
    def behind(cls, hook: int) -> "HostProcess":
        """The process that ran the hook. Nothing is known of one that has gone."""
        from gatepost.system import lineage  # late, for psutil

        line = lineage.behind(hook)
        return cls(line[0].argv, _at_terminal(line[0].pid)) if line else cls()

    def has_option(self, name: str) -> bool:
        return any(word.partition("=")[0] == name for word in self.argv)


def _at_terminal(pid: int) -> bool:
    """Never where there is no /proc."""
    try:
        return all(
            os.readlink(f"/proc/{pid}/fd/{descriptor}").startswith(("/dev/pts/", "/dev/tty"))
            for descriptor in (0, 1)
        )
    except OSError:
        return False
