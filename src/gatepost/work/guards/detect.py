"""Which guards a repository already follows, told from its history and its files."""

import re
from collections import Counter
from collections.abc import Sequence

from gatepost.config.guards import Guards
from gatepost.git import Git
from gatepost.git.commits import Commit, list_commits
from gatepost.git.entries import tree_entries
from gatepost.work.guards.content import debt_comments, licence_of, texts
from gatepost.work.guards.hooks import declared_tools, setup_problem
from gatepost.work.guards.known import comment_form
from gatepost.work.guards.rules import BY_GIT, CONVENTIONAL

Settings = dict[str, bool | str | list[str]]

_COMMITS = 50
_FILES = 400
_FEWEST = 3  # fewer examples than this show no habit
_SHARE = 0.8
_OPEN_DOMAINS = ("gmail.com", "outlook.com", "users.noreply.github.com", "users.noreply.gitlab.com")


def followed(git: Git, target: str) -> Settings:
    """Return the settings for [guards]. `git` is at the root of a checkout."""
    settings: Settings = {"hooks": True, "secrets": True}
    tip = git.resolve(target)
    if tip:
        written = _recent_commits(git, tip, "--no-merges")
        settings |= _messages(git, written)
        settings |= _branch(_recent_commits(git, tip, "--first-parent"), target)
        settings |= _emails(git, written)
        settings |= _sources(git, tip)
    if declared_tools(git.cwd) and setup_problem(git) is None:
        settings["drift"] = True
    return settings


def _is_habit(following: int, examples: int) -> bool:
    return following >= max(_FEWEST, _SHARE * examples)


def _recent_commits(git: Git, tip: str, option: str) -> list[Commit]:
    """Return the latest commits, but not the very first, which seldom follows any convention."""
    return list_commits(git, "--min-parents=1", f"--max-count={_COMMITS}", option, tip)


def _messages(git: Git, commits: Sequence[Commit]) -> Settings:
    usual = Guards().types
    subjects = [commit.subject for commit in commits if not BY_GIT.match(commit.subject)]
    types = Counter(match["type"].lower() for match in map(CONVENTIONAL.match, subjects) if match)
    configured = any(git.cwd.glob(".commitlintrc*")) or any(git.cwd.glob("commitlint.config.*"))
    # "net: fix a leak" has the form, but there the word names a part of the project.
    mostly_usual = 2 * sum(types[kind] for kind in usual) > types.total()
    if not (configured or (mostly_usual and _is_habit(types.total(), len(subjects)))):
        return {}
    settings: Settings = {"conventional": True}
    own_types = sorted(types.keys() - usual)
    if own_types:
        settings["types"] = [*usual, *own_types]
    return settings


def _branch(commits: Sequence[Commit], target: str) -> Settings:
    """Protect a branch whose commits are merges, or squashes with a pull request's number."""
    reviewed = [
        commit
        for commit in commits
        if len(commit.parents) > 1 or re.search(r"\(#\d+\)$", commit.subject)
    ]
    return {"protected": [target]} if _is_habit(len(reviewed), len(commits)) else {}


def _emails(git: Git, commits: Sequence[Commit]) -> Settings:
    """Require a domain where several people, this user among them, all have their address there."""
    people = {commit.author.email.lower() for commit in commits}
    people = {email for email in people if "[bot]" not in email}
    user = git.settings().get("user.email", "").lower()
    domain, *others = {email.rpartition("@")[2] for email in (*people, user)}
    if len(people) < _FEWEST or others or domain in _OPEN_DOMAINS:
        return {}
    return {"email": [f"*@{domain}"]}


def _sources(git: Git, tip: str) -> Settings:
    """Tell from a sample of source files whether debts name an issue, and headers a licence."""
    files = tree_entries(git, "-r", tip)
    sources = [
        (path, entry.id) for path, entry in files.items() if entry.is_file and comment_form(path)
    ]
    sample = sources[:: len(sources) // _FILES + 1]
    usual = Guards()
    licences: Counter[str | None] = Counter()
    debts: list[str] = []
    for path, text in texts(git, sample):
        if text.strip():
            licences[licence_of(text)] += 1
        debts += [comment for _, _, comment in debt_comments(usual, path, text)]

    settings: Settings = {}
    tracked_debts = [comment for comment in debts if re.search(usual.tracker, comment)]
    if _is_habit(len(tracked_debts), len(debts)):
        settings["debt"] = True
    for licence, count in licences.most_common(1):
        if licence and _is_habit(count, licences.total()):
            settings["spdx"] = licence
    return settings
