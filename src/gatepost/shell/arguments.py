"""A program's words, sorted into options and operands."""

from collections.abc import Sequence, Set

from msgspec.structs import replace

from gatepost.shell.value import NOTHING, Value


class Arguments:
    def __init__(self, words: Sequence[Value], valued: Set[str], clusters: bool = True, stop: int | None = None):
        """With `stop`, the operand after that many, and all that follows it, is left in `rest`."""
        self.options: list[tuple[str, Value]] = []
        self.operands: list[Value] = []
        self.rest: list[Value] = []
        self.dashes: int | None = None  # how many operands came before `--`
        pending = list(reversed(words))
        while pending:
            word = pending.pop()
            if word.text == "--" and self.dashes is None:
                self.dashes = len(self.operands)
            elif word.text.startswith("-") and len(word.text) > 1 and self.dashes is None:
                self._option(word, pending, valued, clusters)
            elif len(self.operands) == stop:
                self.rest = [word, *reversed(pending)]
                break
            else:
                self.operands.append(word)
        self.flags = {name for name, _ in self.options}

    def _option(self, word: Value, pending: list[Value], valued: Set[str], clusters: bool) -> None:
        name, equals, text = word.text.partition("=")
        if not clusters or name.startswith("--") or (name in valued and len(name) > 2):
            follows = not equals and name in valued and pending
            self.options.append((name, pending.pop() if follows else replace(word, text=text)))
            return
        for place, letter in enumerate(word.text[1:64], 2):
            if f"-{letter}" in valued:
                attached = word.text[place:]
                value = replace(word, text=attached) if attached or not pending else pending.pop()
                self.options.append((f"-{letter}", value))
                return
            self.options.append((f"-{letter}", NOTHING))

    def has(self, *flags: str) -> bool:
        return not self.flags.isdisjoint(flags)

    def values(self, *flags: str) -> list[Value]:
        return [value for name, value in self.options if name in flags]

    def value(self, *flags: str) -> Value | None:
        return next(reversed(self.values(*flags)), None)

    @property
    def texts(self) -> list[str]:
        return [it.text for it in self.operands]
