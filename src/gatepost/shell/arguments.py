"""A program's words, sorted into options and operands."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatepost.shell.value import NOTHING, Value


class Syntax(Struct, frozen=True):
    """How a program spells its options."""

    valued: frozenset[str] = frozenset()  # `-o FILE`, `-oFILE`, `--output=FILE`
    attached: frozenset[str] = frozenset()  # `-i` or `-i.bak`, which never takes the next word
    paired: frozenset[str] = frozenset()  # `--arg NAME VALUE`
    last: frozenset[str] = frozenset()  # the words after it belong to another program
    clusters: bool = True  # `-rf` is `-r -f`


class Arguments:
    """A program's words, sorted into options with their values, and operands."""

    def __init__(self, words: Sequence[Value], syntax: Syntax, stop: int | None = None):
        """With `stop`, the operand after that many, and all that follows it, is left in `rest`."""
        self._syntax = syntax
        self.options: list[tuple[str, Value]] = []
        self.operands: list[Value] = []
        self.dashes: int | None = None  # how many operands came before `--`
        pending = list(reversed(words))
        while pending:
            word = pending[-1]
            if word.text == "--" and self.dashes is None:
                self.dashes = len(self.operands)
                pending.pop()
            elif word.text.startswith("-") and len(word.text) > 1 and self.dashes is None:
                self.options += _options(pending.pop(), pending, syntax)
                if self.options[-1][0] in syntax.last:
                    break
            elif len(self.operands) == stop:
                break
            else:
                self.operands.append(pending.pop())
        self.rest = pending[::-1]
        self.flags = {name for name, _ in self.options}

    def has(self, *flags: str) -> bool:
        return not self.flags.isdisjoint(flags)

    def values(self, *flags: str) -> list[Value]:
        return [value for name, value in self.options if name in flags]

    def value(self, *flags: str) -> Value | None:
        return next(reversed(self.values(*flags)), None)

    @property
    def abbreviates_valued(self) -> bool:
        """Whether an option is short for one that takes a value.

        If so, the program may take for that value a word that was read here as an option.
        """
        valued = self._syntax.valued
        return any(
            name.startswith(flag)
            for flag in self.flags - valued
            if flag.startswith("--")
            for name in valued
        )

    @property
    def texts(self) -> list[str]:
        return [operand.text for operand in self.operands]

    def operand(self, place: int) -> Value:
        """Return the operand at an index, or an empty value if there are fewer."""
        if -len(self.operands) <= place < len(self.operands):
            return self.operands[place]
        return NOTHING


def _options(word: Value, pending: list[Value], syntax: Syntax) -> list[tuple[str, Value]]:
    """Return the options in one word. A value that follows is taken off the end of `pending`."""
    name, equals, text = word.text.partition("=")
    if name in syntax.paired and len(pending) > 1:
        pending.pop()
        return [(name, pending.pop())]
    if not syntax.clusters or name.startswith("--") or (name in syntax.valued and len(name) > 2):
        follows = not equals and name in syntax.valued and pending
        return [(name, pending.pop() if follows else replace(word, text=text))]
    found: list[tuple[str, Value]] = []
    for letter in dict.fromkeys(word.text[1:]):
        option = f"-{letter}"
        if option in syntax.valued or option in syntax.attached:
            text = word.text[1:].partition(letter)[2]
            follows = not text and option in syntax.valued and pending
            return [*found, (option, pending.pop() if follows else replace(word, text=text))]
        found.append((option, NOTHING))
    return found
