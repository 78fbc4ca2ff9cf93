"""What a git command's arguments say, as far as the guards need to know."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from gatepost.core.effect import GitCall, Part
from gatepost.work.guards.known import known

_HOOKED = ("am", "cherry-pick", "commit", "merge", "pull", "push", "rebase", "revert")
_SHORT_VALUED = "mFCct"
_SHORT_ATTACHED = "Su"  # their value is optional, so it can only be in the same word
_LONG_VALUED = (
    *("--message", "--file", "--author", "--date", "--template", "--reuse-message", "--reedit-message"),
    *("--fixup", "--squash", "--cleanup", "--trailer", "--pathspec-from-file"),
)
PATHSPEC = ""
_MORE_THAN_THE_INDEX = {PATHSPEC, "-a", "--all", "-o", "--only", "-p", "--patch", "--pathspec-from-file"}
_OTHER_MESSAGE = {"--fixup", "--squash", "-e", "--edit"}


class CommitCall(Struct, frozen=True):
    message: str | None  # None unless the command spells it out
    takes_the_index: bool  # as it is, with nothing staged on the way
    dry: bool


def read_commit(part: Part, call: GitCall) -> CommitCall:
    options = list(commit_options(call.arguments))
    names = {name for name, _ in options}
    paragraphs = [value for name, value in options if name in ("-m", "--message")]
    piped = ("-F", "-") in options or ("--file", "-") in options
    message = "\n\n".join(paragraphs) if paragraphs else part.stdin if piped else None
    return CommitCall(
        message=message if part.exact and names.isdisjoint(_OTHER_MESSAGE) else None,
        takes_the_index=part.exact and names.isdisjoint(_MORE_THAN_THE_INDEX),
        dry="--dry-run" in names,
    )


def skipped_hooks(call: GitCall, variables: Sequence[tuple[str, str]]) -> str | None:
    """The word that has this command skip hooks, if there is one."""
    if call.subcommand not in _HOOKED:
        return None
    committing = call.subcommand == "commit"
    for word in [name for name, _ in commit_options(call.arguments)] if committing else call.arguments:
        # Git takes any unambiguous start of an option's name, and -n means something else to most commands.
        if word in ("--no-veri", "--no-verif", "--no-verify") or (word == "-n" and call.subcommand in ("commit", "am")):
            return word
    for setting in (*call.settings, *(value for name, value in variables if name.startswith("GIT_CONFIG_"))):
        if "core.hookspath" in setting.lower():
            return "core.hooksPath"
    skipping = known().skipping
    return next((name for name, value in variables if name in skipping and re.fullmatch(skipping[name], value)), None)


def commit_options(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    words = iter(arguments)
    for word in words:
        if word == "--":
            yield from ((PATHSPEC, path) for path in words)
        elif word.startswith("--"):
            name, given, value = word.partition("=")
            valued = [it for it in _LONG_VALUED if it.startswith(name)]
            yield (valued[0], value if given else next(words, "")) if len(valued) == 1 else (name, value)
        elif word.startswith("-"):
            for end, letter in enumerate(word[1:], 2):
                yield f"-{letter}", (word[end:] or next(words, "")) if letter in _SHORT_VALUED else ""
                if letter in _SHORT_VALUED + _SHORT_ATTACHED:
                    break
        else:
            yield PATHSPEC, word
