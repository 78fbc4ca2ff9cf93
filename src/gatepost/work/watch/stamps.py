"""Values that are quick to read and change whenever something outside the watched directories does."""

import os
from collections.abc import Mapping
from pathlib import Path

from gatepost.system.places import Places

_SYMBOLIC = b"ref: "
_MOST_LINKS = 5
_CHECKSUM = 32


def content(file: str | Path) -> bytes | None:
    try:
        with open(file, "rb", buffering=0) as stream:
            return stream.read()
    except OSError:
        return None


def version(file: str | Path) -> object:
    """Of a large file that git only ever replaces whole. The end of an index is its checksum."""
    try:
        with open(file, "rb", buffering=0) as stream:
            facts = os.fstat(stream.fileno())
            end = os.pread(stream.fileno(), _CHECKSUM, max(0, facts.st_size - _CHECKSUM))
    except FileNotFoundError:
        return None
    return facts.st_ino, facts.st_size, facts.st_ctime_ns, end


def git_directory(checkout: str | Path) -> str:
    """In a linked worktree or a submodule, `.git` is a file that names it."""
    pointer = content(f"{checkout}/.git") or b".git"
    return os.path.join(checkout, os.fsdecode(pointer.removeprefix(b"gitdir: ").rstrip(b"\r\n")))


def head(checkout: Path) -> object:
    """None where there is no repository."""
    own = git_directory(checkout)
    chain = [content(f"{own}/HEAD")]
    if chain[0] is None:
        return None
    common = os.path.join(own, os.fsdecode(content(f"{own}/commondir") or b"").rstrip("\r\n"))
    while (link := chain[-1]) and link.startswith(_SYMBOLIC) and len(chain) < _MOST_LINKS:
        chain.append(content(f"{common}/{os.fsdecode(link.removeprefix(_SYMBOLIC).strip())}"))
    tables = [content(f"{folder}/reftable/tables.list") for folder in (own, common)]
    return chain, tables, version(f"{common}/packed-refs")


def config_files(env: Mapping[str, str], git_dir: Path, common: Path) -> list[Path]:
    places = Places.of(env)
    user = places.home / env.get("GIT_CONFIG_GLOBAL", ".gitconfig")
    return [
        user,
        places.config.with_name("git") / "config",
        common / "config",
        git_dir / "config.worktree",
    ]


def rule_files(
    env: Mapping[str, str], settings: Mapping[str, str], root: Path, common: Path
) -> list[Path]:
    """The files outside the checkout that say what git ignores and what it converts."""
    places = Places.of(env)
    files = [common / "info/exclude", common / "info/attributes"]
    for setting, default in (
        ("core.excludesfile", "ignore"),
        ("core.attributesfile", "attributes"),
    ):
        given = settings.get(setting, str(places.config.with_name("git") / default))
        files.append(places.home / given[2:] if given.startswith("~/") else root / given)
    return files
