"""Progress and questions, on stderr so that stdout holds only the result."""

import sys
import threading
from collections.abc import Sequence

import click

from gatepost.core.terminal import Progress
from gatepost.surfaces.cli.page import Page, Style, harmless

_DIFF_STYLES = {"+": Style.GOOD, "-": Style.BAD, "@": Style.COMMAND}


class Screen:
    def __init__(self) -> None:
        self._page = Page(sys.stderr)
        self._lock = threading.Lock()

    def progress(self, progress: Progress) -> None:
        with self._lock:
            self._page.line(Style.DIM(f"{progress.subject}: {progress.state} {progress.detail}".rstrip()))

    def close(self) -> None:
        self._page.stream.flush()

    def show(self, text: str, *, diff: bool = False) -> None:
        with self._lock:
            for line in text.rstrip().split("\n"):
                style = _DIFF_STYLES.get(line[:1]) if diff else None
                self._page.line(style(line) if style else line)

    def choose(self, question: str, choices: Sequence[str], default: str | None = None) -> str:
        with self._lock:
            return str(click.prompt(harmless(question), default, type=click.Choice(choices), err=True))

    def ask(self, question: str) -> str:
        with self._lock:
            return str(click.prompt(harmless(question), "", show_default=False, err=True))
