"""What the arguments of a `git commit` say."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from gatepost.core.calls.effect import CommandPart

PATHSPEC = ""  # stands among the options' names for an operand

_SHORT_VALUED = "mFCct"
_SHORT_ATTACHED = "Su"  # their value is optional, so it can only be in the same word
_LONG_VALUED = (
    *(
        "--message",
        "--file",
        "--author",
        "--date",
        "--template",
        "--reuse-message",
        "--reedit-message",
    ),
    *("--fixup", "--squash", "--cleanup", "--trailer", "--pathspec-from-file"),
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
_NOT_DRY = (
    "--no-dr",
    "--no-sh",
    "--no-por",
    "--no-l",
)


class CommitCommand(Struct, frozen=True):
    names: frozenset[str]  # of its options
    pathspecs: tuple[str, ...]
    message: str | None  # None unless the command spells it out
    takes_the_index: bool  # as it is, with nothing staged on the way
    dry: bool


def read_commit(part: CommandPart) -> CommitCommand | None:
    """None for any other command."""
    if part.git is None or part.git.subcommand != "commit":
        return None
    options = list(_options(part.git.arguments))
    names = frozenset(name for name, _ in options)
    paragraphs = [value for name, value in options if name in ("-m", "--message")]
    piped = ("-F", "-") in options or ("--file", "-") in options
    message = "\n\n".join(paragraphs) if paragraphs else part.stdin if piped else None
    return CommitCommand(
        names=names,
        pathspecs=tuple(value for name, value in options if name == PATHSPEC),
        message=message if part.exact and names.isdisjoint(_OTHER_MESSAGE) else None,
        takes_the_index=part.exact and names.isdisjoint(_MORE_THAN_THE_INDEX),
        dry=not names.isdisjoint(_DRY) and not any(name.startswith(_NOT_DRY) for name in names),
    )


def makes_a_commit(part: CommandPart) -> bool:
    commit = read_commit(part)
    return commit is not None and not commit.dry


def _options(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    words = iter(arguments)
    for word in words:
        if word in ("--", "--end-of-options"):
            yield from ((PATHSPEC, path) for path in words)
        elif word.startswith("--"):
            name, given, value = word.partition("=")
            valued = [option for option in _LONG_VALUED if option.startswith(name)]
            yield (
                (valued[0], value if given else next(words, ""))
                if len(valued) == 1
                else (name, value)
            )
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], 2):
                yield (
                    f"-{letter}",
                    (word[end:] or next(words, "")) if letter in _SHORT_VALUED else "",
                )
                if letter in _SHORT_VALUED + _SHORT_ATTACHED:
                    break
        else:
            yield PATHSPEC, word
