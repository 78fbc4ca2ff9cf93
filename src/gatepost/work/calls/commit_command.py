"""What the arguments of a `git commit` say.

The guards ask only for the message and a few options. The pathspecs and the full list of options
are for commits/prediction.py, which is needed while git before 2.54 is supported.
"""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from gatepost.core.calls.effect import CommandPart

PATHSPEC = ""  # stands among the options' names for an operand

_SHORT_VALUED = "mFCct"
_SHORT_ATTACHED = "Su"  # their value is optional, so it can only be in the same word
_LONG_VALUED = (
    "--message",
    "--file",
    "--author",
    "--date",
    "--template",
    "--reuse-message",
    "--reedit-message",
    "--fixup",
    "--squash",
    "--cleanup",
    "--trailer",
    "--pathspec-from-file",
)
_MORE_THAN_THE_INDEX = {
    PATHSPEC,
    "-a",
    "--all",
    "-o",
    "--only",
    "-p",
    "--patch",
    "--interactive",
    "--pathspec-from-file",
}
_OTHER_MESSAGE = {"--fixup", "--squash", "-e", "--edit"}
_DRY = {"--dry-run", "--short", "--porcelain", "--long", "--help", "-h"}
# git takes any unambiguous start of an option's name
_NOT_DRY = ("--no-dr", "--no-sh", "--no-por", "--no-l")


class CommitCommand(Struct, frozen=True):
    """A `git commit`, as far as its words tell."""

    names: frozenset[str]  # of its options
    pathspecs: tuple[str, ...]
    message: str | None  # None unless the command spells it out
    takes_the_index: bool  # as it is, with nothing staged on the way
    dry: bool


def read_commit(part: CommandPart) -> CommitCommand | None:
    """Return what a `git commit` says, or None for any other command."""
    if part.git is None or part.git.subcommand != "commit":
        return None
    options = list(_options(part.git.arguments))
    names = frozenset(name for name, _ in options)
    message_is_known = part.exact and names.isdisjoint(_OTHER_MESSAGE)
    dry_is_negated = any(name.startswith(_NOT_DRY) for name in names)
    return CommitCommand(
        names=names,
        pathspecs=tuple(value for name, value in options if name == PATHSPEC),
        message=_message(part, options) if message_is_known else None,
        takes_the_index=part.exact and names.isdisjoint(_MORE_THAN_THE_INDEX),
        dry=not names.isdisjoint(_DRY) and not dry_is_negated,
    )


def makes_a_commit(part: CommandPart) -> bool:
    commit = read_commit(part)
    return commit is not None and not commit.dry


def _message(part: CommandPart, options: Sequence[tuple[str, str]]) -> str | None:
    paragraphs = [value for name, value in options if name in ("-m", "--message")]
    if paragraphs:
        return "\n\n".join(paragraphs)
    if ("-F", "-") in options or ("--file", "-") in options:
        return part.stdin
    return None


def _options(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield each option's name and value. An operand has the name PATHSPEC."""
    words = iter(arguments)
    for word in words:
        if word in ("--", "--end-of-options"):
            yield from ((PATHSPEC, path) for path in words)
        elif word.startswith("--"):
            yield _long_option(word, words)
        elif word.startswith("-") and word != "-":
            yield from _short_options(word, words)
        else:
            yield PATHSPEC, word


def _long_option(word: str, following: Iterator[str]) -> tuple[str, str]:
    name, equals, value = word.partition("=")
    candidates = [option for option in _LONG_VALUED if option.startswith(name)]
    if len(candidates) != 1:
        return name, value
    if not equals:
        value = next(following, "")
    return candidates[0], value


def _short_options(word: str, following: Iterator[str]) -> Iterator[tuple[str, str]]:
    for end, letter in enumerate(word[1:], 2):
        if letter in _SHORT_VALUED:
            yield f"-{letter}", word[end:] or next(following, "")
            return
        yield f"-{letter}", ""
        if letter in _SHORT_ATTACHED:
            return
