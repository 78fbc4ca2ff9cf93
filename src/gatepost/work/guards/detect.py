"""Which guards a repository already follows, told from its history and its files."""

import re
from collections import Counter
from collections.abc import Sequence

from gatepost.config.guards import Guards
from gatepost.git import Git
from gatepost.work.guards.content import debt_comments, licence_of, texts
from gatepost.work.guards.hooks import declared_tools, setup_problem
from gatepost.work.guards.known import comment_form
from gatepost.work.guards.rules import BY_GIT, CONVENTIONAL
from gatepost.work.snapshot.store import records

Settings = dict[str, bool | str | list[str]]

_COMMITS = 50
_FILES = 400
_FEWEST = 3  # fewer examples than this show no habit
_SHARE = 0.8
_OPEN_DOMAINS = ("gmail.com", "outlook.com", "users.noreply.github.com", "users.noreply.gitlab.com")


def followed(git: Git, target: str) -> Settings:
    """The settings for [guards]. `git` is at the root of a checkout."""
    settings: Settings = {"hooks": True, "secrets": True}
    if tip := git.resolve(target):
        settings |= (
            _messages(git, tip) | _branch(git, tip, target) | _emails(git, tip) | _sources(git, tip)
        )
    if declared_tools(git.cwd) and setup_problem(git) is None:
        settings["drift"] = True
    return settings


def _is_habit(following: int, examples: int) -> bool:
    return following >= max(_FEWEST, _SHARE * examples)


def _log(git: Git, tip: str, form: str, *options: str) -> Sequence[str]:
    """Without the first commit, which seldom follows any convention."""
    arguments = (
        "--no-commit-header",
        "--min-parents=1",
        f"--max-count={_COMMITS}",
        f"--format={form}",
        *options,
    )
    return git.text("rev-list", *arguments, tip, "--").splitlines()


def _messages(git: Git, tip: str) -> Settings:
    usual = Guards().types
    subjects = [
        subject for subject in _log(git, tip, "%s", "--no-merges") if not BY_GIT.match(subject)
    ]
    types = Counter(
        match["type"].lower() for subject in subjects if (match := CONVENTIONAL.match(subject))
    )
    configured = any(git.cwd.glob(".commitlintrc*")) or any(git.cwd.glob("commitlint.config.*"))
    # "net: fix a leak" has the form, but there the word names a part of the project.
    mostly_usual = 2 * sum(types[kind] for kind in usual) > types.total()
    if not (configured or (mostly_usual and _is_habit(types.total(), len(subjects)))):
        return {}
    own = sorted(types.keys() - usual)
    return {"conventional": True, "types": [*usual, *own]} if own else {"conventional": True}


def _branch(git: Git, tip: str, target: str) -> Settings:
    """Commits come to a protected branch as merges, or squashed under the number of a pull request."""
    commits = _log(git, tip, "%p|%s", "--first-parent")
    reviewed = [
        commit
        for commit in commits
        if " " in commit.partition("|")[0] or re.search(r"\(#\d+\)$", commit)
    ]
    return {"protected": [target]} if _is_habit(len(reviewed), len(commits)) else {}


def _emails(git: Git, tip: str) -> Settings:
    """Only where several people, this user among them, all have their address at one organisation."""
    people = {
        email.lower() for email in _log(git, tip, "%ae", "--no-merges") if "[bot]" not in email
    }
    domain, *others = {
        email.rpartition("@")[2]
        for email in (*people, git.settings().get("user.email", "").lower())
    }
    return (
        {"email": [f"*@{domain}"]}
        if len(people) >= _FEWEST and not others and domain not in _OPEN_DOMAINS
        else {}
    )


def _sources(git: Git, tip: str) -> Settings:
    files = records(git, "ls-tree", "-r", "-z", tip)
    sources = [
        (path, id) for (mode, _, id), path in files if mode.startswith("10") and comment_form(path)
    ]
    usual = Guards()
    licences: Counter[str | None] = Counter()
    debts: list[bool] = []
    for path, text in texts(git, sources[:: len(sources) // _FILES + 1]):
        if text.strip():
            licences[licence_of(text)] += 1
        debts += (
            bool(re.search(usual.tracker, comment))
            for _, _, comment in debt_comments(usual, path, text)
        )
    settings: Settings = {"debt": True} if _is_habit(sum(debts), len(debts)) else {}
    for licence, count in licences.most_common(1):
        if licence and _is_habit(count, licences.total()):
            settings["spdx"] = licence
    return settings
