"""The message of a squashed commit."""

import re
from collections.abc import Sequence

from gatepost.git.commits import Commit

_CREDIT = re.compile(
    r"^([\w-]+-by):[ \t]*(.*<(.+)>)[ \t\r]*(?:\n|\Z)", re.IGNORECASE | re.MULTILINE
)
_TRAILER = re.compile(r"[\w-]+: .*")
_CO_AUTHOR = "Co-authored-by"


def squashed_message(commits: Sequence[Commit]) -> str:
    """Join the messages, and credit everyone at the end, which is the only place where git and forges look.

    The first commit's author is the author of the whole. The other authors become co-authors.
    """
    credits: dict[tuple[str, str], str] = {}  # each line, by its role and the address in it
    for commit in commits:
        name = commit.author.name
        address = commit.author.email
        for role, person, email in [
            (_CO_AUTHOR, f"{name} <{address}>", address),
            *_CREDIT.findall(commit.message),
        ]:
            credits.setdefault((role.lower(), email.lower()), f"{role}: {person}")
    del credits[_CO_AUTHOR.lower(), commits[0].author.email.lower()]

    text = "\n\n".join(_CREDIT.sub("", commit.message).strip() for commit in commits)
    last_paragraph = text.rpartition("\n\n")[2]
    has_body = "\n\n" in _CREDIT.sub("", commits[-1].message).strip()
    ends_in_trailers = has_body and all(
        _TRAILER.fullmatch(line) for line in last_paragraph.splitlines()
    )
    return text + ("\n" if ends_in_trailers else "\n\n") + "\n".join(credits.values())
