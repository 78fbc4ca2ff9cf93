"""The one path policy, for the shell and the file tools alike. The names are in paths.toml."""

import os
import re
from fnmatch import fnmatchcase
from functools import cache

from gatepost.core.data import load_data
from gatepost.core.hosts.profile import profiles, project_folders
from gatepost.shell.disk import within


@cache
def patterns(group: str) -> list[str]:
    """Return a group's patterns: those of paths.toml, and those that the hosts add."""
    return [*_groups().get(group, "").split(), *_of_hosts(group)]


def _of_hosts(group: str) -> list[str]:
    if group == "protected_folders":
        return project_folders()
    found: list[str] = []
    for profile in profiles():
        folders = profile.folders
        found += getattr(profile.paths, group, ())
        if group == "protected":
            found += [f"{folders.settings.usual}/{folders.hook_file}", *folders.project_files]
        if group == "stores":
            found += [
                os.path.normpath(f"{folders.data.usual}/{file}") for file in profile.login.all_files
            ]
    return found


@cache
def _groups() -> dict[str, str]:
    return load_data("actions/rating/paths.toml", dict[str, str])


@cache
def _compiled(group: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return one expression for a group's absolute patterns, and one for its other patterns."""

    def either(globs: list[str]) -> str:
        choices = (re.escape(glob).replace(r"\*", "[^/]*").replace(r"\?", "[^/]") for glob in globs)
        return f"(?:{'|'.join(choices) or '(?!)'})(?:/|$)"

    anchored = [glob.lower() for glob in patterns(group) if glob.startswith(("/", "~/"))]
    anywhere = [glob.lower() for glob in patterns(group) if not glob.startswith(("/", "~/"))]
    return re.compile(either(anchored)), re.compile("/" + either(anywhere))


def is_in(group: str, path: str, home: str = "", root: str = "") -> bool:
    """Return whether a path, or a folder above it, matches one of a group's patterns.

    The folders above `root` or `home` do not count, so that a checkout may be kept under any name.
    """
    anchored, anywhere = _compiled(group)
    absolute = relative = path
    if home and within(path, home):
        relative = path[len(home) :]
        absolute = "~" + relative
    elif path.startswith(("/private/etc", "/private/var")):
        absolute = path.removeprefix("/private")  # where macOS keeps these two
    if root and within(path, root):
        relative = path[len(root) :]
    return bool(anchored.match(absolute.lower()) or anywhere.search(relative.lower()))


def is_secret(path: str, home: str, root: str) -> bool:
    # Another account's home, or one on another machine, holds the same things as the user's.
    if not within(path, home) and not (root and within(path, root)):
        path = re.sub(r"^/(?:root|elsewhere|(?:home|Users)/[^/]+)(?=/|$)", lambda _: home, path)
    named = is_in("secret", path, home, root) or is_in("stores", path, home, root)
    return named and not is_in("public", path, home, root)


def holds_secrets(folder: str, home: str) -> bool:
    """Return whether a folder holds the home, or one of the stores of credentials in it."""
    return within(home, folder) or any(
        within(store.replace("~", home, 1), folder) for store in patterns("stores")
    )


def selects_secrets(names: tuple[str, ...]) -> bool:
    """Whether a search for these names is after secrets, as opposed to after everything."""
    particular = [name for name in names if name.strip("*?") and name != "*.*"]
    return any(
        is_secret("/" + name.replace("*", ""), "~", "")
        or is_secret("/" + name.replace("*", "x"), "~", "")
        or any(fnmatchcase(secret, name) for secret in patterns("common_secrets"))
        for name in particular
    )


def is_selected(path: str, folder: str, names: tuple[str, ...]) -> bool:
    """Return whether a path under `folder` has one of the names, in any of its pieces."""
    pieces = path[len(folder.rpartition("/")[0]) :].split("/")
    return not names or any(
        fnmatchcase(piece.lower(), name.lower()) for piece in pieces if piece for name in names
    )
