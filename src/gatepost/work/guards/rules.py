"""The guards on a commit's branch, identity and message."""

import re
import shlex
from fnmatch import fnmatchcase

from gatepost.config.guards import Guards
from gatepost.core.error import ErrorCode, Problem
from gatepost.core.text import headline, listed, printable
from gatepost.git import Git
from gatepost.system import secrets

CONVENTIONAL = re.compile(r"(?P<type>[A-Za-z]+)(?:\([^()\n]+\))?!?: \S")
# The subjects that git itself writes.
BY_GIT = re.compile(
    r"Merge (?:branch|remote-tracking|tag|pull request|commit)"
    r'|Re(?:vert|apply) "'
    r"|(?:fixup|squash|amend)! "
)


def branch_problem(guards: Guards, git: Git) -> Problem | None:
    """Return a problem if the current branch is protected."""
    if not guards.protected:
        return None
    branch = git.current_branch()
    if not branch or not any(fnmatchcase(branch, pattern) for pattern in guards.protected):
        return None
    message = (
        f"The branch {printable(branch)} takes no commits from agents. Commit on a branch of "
        "your own."
    )
    return Problem("protected-branch", message, "git switch --create NEW-BRANCH")


def email_problem(guards: Guards, email: str) -> Problem | None:
    """Return a problem if commits here are not made with this address."""
    patterns = guards.email
    if not patterns or any(fnmatchcase(email.lower(), pattern.lower()) for pattern in patterns):
        return None
    message = (
        f"Commits here are made as {listed(patterns)}, and this one would be made as "
        f"{printable(email)}. Ask the person which address is theirs."
    )
    address = "ADDRESS"
    if len(patterns) == 1 and "*" not in patterns[0]:
        address = shlex.quote(patterns[0])
    return Problem("git-identity", message, f"git config user.email {address}")


def message_problem(guards: Guards, message: str) -> Problem | None:
    """Return a problem if a commit's message holds a secret, or breaks the convention."""
    found = next(secrets.find(message), None) if guards.secrets else None
    if found:
        text = f"The commit message holds a credential ({found[0]})."
        return Problem(ErrorCode.SECRET, text, "git commit -m 'MESSAGE'")
    if guards.conventional:
        return _convention_problem(guards, message)
    return None


def _convention_problem(guards: Guards, message: str) -> Problem | None:
    subject, _, rest = message.strip().partition("\n")
    if BY_GIT.match(subject):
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
