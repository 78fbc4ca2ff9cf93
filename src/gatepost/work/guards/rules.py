"""The guards on a commit's branch, identity and message."""

import re
import shlex
from fnmatch import fnmatchcase

from gatepost.config.guards import Guards
from gatepost.core.error import ErrorCode, Problem
from gatepost.core.text import headline, listed, printable
from gatepost.system import secrets

CONVENTIONAL = re.compile(r"(?P<type>[A-Za-z]+)(?:\([^()\n]+\))?!?: \S")
BY_GIT = re.compile(
    r'Merge (?:branch|remote-tracking|tag|pull request|commit)|Re(?:vert|apply) "|(?:fixup|squash|amend)! '
)


def branch_problem(guards: Guards, branch: str | None) -> Problem | None:
    if branch and any(fnmatchcase(branch, pattern) for pattern in guards.protected):
        message = (
            f"The branch {printable(branch)} takes no commits from agents. Commit on a branch of "
            "your own."
        )
        return Problem("protected-branch", message, "git switch --create NEW-BRANCH")
    return None


def email_problem(guards: Guards, email: str) -> Problem | None:
    if not guards.email or any(
        fnmatchcase(email.lower(), pattern.lower()) for pattern in guards.email
    ):
        return None
    message = (
        f"Commits here are made as {listed(guards.email)}, and this one would be made as {printable(email)}. "
        "Ask the person which address is theirs."
    )
    literal = len(guards.email) == 1 and "*" not in guards.email[0]
    return Problem(
        "git-identity",
        message,
        f"git config user.email {shlex.quote(guards.email[0]) if literal else 'ADDRESS'}",
    )


def message_problem(guards: Guards, message: str) -> Problem | None:
    if guards.secrets and (found := next(secrets.find(message), None)):
        return Problem(
            ErrorCode.SECRET,
            f"The commit message holds a credential ({found[0]}).",
            "git commit -m 'MESSAGE'",
        )
    subject, _, rest = message.strip().partition("\n")
    if not guards.conventional or BY_GIT.match(subject):
        return None
    match = CONVENTIONAL.match(subject)
    if not match:
        fault = "does not have the form `type(scope): description`"
    elif match["type"].lower() not in map(str.lower, guards.types):
        fault = "has a type that is not in use here"
    elif rest.partition("\n")[0].strip():
        fault = "needs a blank line after it"
    else:
        return None
    shown = headline(secrets.redact(printable(subject)))
    text = (
        f"This repository follows Conventional Commits, and the subject `{shown}` {fault}. "
        f"The scope is optional, and the types are {listed(guards.types, 30)}."
    )
    example = "fix" if "fix" in guards.types else guards.types[0]
    return Problem("commit-message", text, f"git commit -m '{example}: DESCRIPTION'")
