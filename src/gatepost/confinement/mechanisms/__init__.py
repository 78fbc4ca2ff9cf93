"""The ways to have an operating system enforce `Rules`: one module each, and `choice` among them.

A module whose name ends in `launcher` is a script, which runs ahead of the command. `stand_in`
serves the mechanisms that cannot mount.
"""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from gatepost.confinement.rules import Rules

Start = tuple[list[str], Mapping[str, str]]  # what goes before a command, and its environment


class Mechanism(Protocol):
    """One way to enforce rules."""

    @property
    def name(self) -> str:
        """What the evidence calls it."""

    @property
    def mounts(self) -> bool:
        """Whether it can show a run one thing in the place of another, and its own loopback."""

    @property
    def overlays(self) -> bool:
        """Whether it can let a rule's `beneath` show through."""

    def start(self, rules: Rules, env: Mapping[str, str]) -> Start:
        """Return how to start a command under some rules."""


def launcher(name: str) -> list[str]:
    """Return the command for one of the scripts here. They need nothing but Python itself."""
    return [sys.executable, "-I", "-S", str(Path(__file__).with_name(f"{name}_launcher.py"))]
