"""Decides which files a run sees, and which it may write."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from gatepost.confinement import toolchains, variables
from gatepost.confinement.known import XDG_FOLDERS, known
from gatepost.confinement.rules import (
    HIDDEN,
    PRIVATE,
    READ,
    WRITE,
    Access,
    PathRules,
    Rule,
    is_within,
    parents,
    rule_for,
    simplified,
)
from gatepost.confinement.sources import RuleSources
from gatepost.core.data import PACKAGE
from gatepost.core.hosts.profile import profiles
from gatepost.core.sandbox import SCRATCH_MARK, Grant
from gatepost.git.repository import linked_path

_MOST_LINKS = 40  # on the way to one path, as in the kernel


class PathPlan:
    """Collects the rules for one run. Of two rules for one path the later stands.

    So the methods are called in the order in which they appear here.
    """

    def __init__(self, sources: RuleSources, grant: Grant, checkout: Path) -> None:
        self._sources = sources
        self._grant = grant
        self._checkout = os.path.realpath(checkout)
        self._home = os.path.realpath(sources.places.home)
        self._rules: PathRules = {}
        self._resolved: dict[str, str] = {"/": "/"}
        self._readable = sources.expand(grant.readable)
        self._writable = sources.expand(grant.writable)
        self._replaced: set[str] = set()
        self.links: dict[str, str] = {}

    def add_system(self) -> None:
        """Show the system and the toolchains, and give the run its own HOME and /tmp."""
        sources = self._sources
        repository = sources.repository()
        self._add(READ, known().paths.system)
        self._add(PRIVATE, sources.expand(known().paths.private))
        for folder in sources.expand(f"${name}" for name in XDG_FOLDERS):
            if not is_within(self._place_of(folder), self._home):
                self._add(PRIVATE, [folder])
        self._add(HIDDEN, repository.checkouts)
        for path in self._toolchains(repository.commands):
            real = self._resolve(path)
            # PYTHONPATH, say, may name HOME or a whole checkout.
            is_too_wide = real in self._rules or is_within(self._home, real)
            if real and not is_too_wide and not is_within(real, self._checkout):
                self._rules[real] = READ
        for directory in repository.git_directories:
            self._add(READ, [directory, *_borrowed_objects(directory)])

    def add_caches(self, rule_of: Callable[..., Rule], *, overlays: bool) -> None:
        """Send what the run writes in the person's caches to Gatepost's own."""
        general = os.path.realpath(self._sources.expand(["$XDG_CACHE_HOME"])[0])
        opened = [os.path.realpath(path) for path in self._writable]
        for cache in sorted(self._caches(general)):
            if any(is_within(cache, folder) for folder in (*opened, self._checkout)):
                continue
            if cache == general:
                self._rules[cache] = rule_of(cache, shows_theirs=False)
            elif overlays and os.path.isdir(cache):
                self._forget_below(cache)
                self._rules[cache] = rule_of(cache, shows_theirs=True)
            elif rule_for(cache, self._rules).access in (Access.PRIVATE, Access.HIDDEN):
                self._rules[cache] = rule_of(cache, shows_theirs=False)

    def add_copies(self, copies: Mapping[str, str | None]) -> None:
        """Show files of settings: each as its copy, or as it is where that is None."""
        for path, copy in copies.items():
            real = self._resolve(path) or os.path.realpath(path)
            if copy:
                self._rules[real] = Rule(Access.READ, copy)
                self._replaced.add(real)
            elif rule_for(real, self._rules) != WRITE:
                self._rules[real] = READ

    def add_checkout(self, *, writes: bool) -> None:
        """Show the checkout, whose `.git` may be written only if it is a throwaway one."""
        self._rules[self._checkout] = WRITE if writes else READ
        git = Path(self._checkout, ".git")
        if git.is_symlink() or not (git / SCRATCH_MARK).exists():
            self._add(READ, [git])
        if git.is_file():
            # Git looks for this by the name in the file, which may lead through links.
            with suppress(OSError):
                self._resolve(str(git.parent / linked_path(git)))

    def add_grant(self, env: Mapping[str, str]) -> None:
        """Show what the policy names, and what this one run was given."""
        grant = self._grant
        for path in self._writable:
            if not os.path.exists(path):
                with suppress(OSError):  # then the run could not have made it either
                    os.makedirs(path, mode=0o700, exist_ok=True)
        for place, source in grant.stand_ins:
            self._rules[self._place_of(place)] = Rule(Access.WRITE, os.path.realpath(source))
            self._replaced.add(self._place_of(place))
        for path in (*self._readable, *self._named_by_variables(env)):
            real = self._resolve(path)
            rule = self._rules.get(real)
            # A cache shows the person's files already, a named copy is whole, and a host's
            # folder must not show because a variable has moved it.
            is_shown = rule is not None and (rule.beneath or real in self._replaced)
            if real and not is_shown and rule_for(real, self._rules) != WRITE:
                self._rules[real] = READ
        self._add(WRITE, self._writable)
        self._add(HIDDEN, grant.hidden)

    def finished(self) -> PathRules:
        """Return the rules, with what no setting opens by naming a folder above it."""
        sources = self._sources
        places = sources.places
        for path in self._credentials():
            is_shown = rule_for(path, self._rules) in (READ, WRITE)
            if is_shown and path not in self._rules and os.access(path, os.R_OK):
                self._add(HIDDEN, [path])
        for folder in places.config, places.cache, places.state:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._add(HIDDEN, filter(None, [places.config, places.cache, places.state, sources.ledger]))
        rules = simplified(self._rules)
        _remove_planted_links(rules)
        return rules

    def _toolchains(self, of_git: tuple[str, ...]) -> list[str]:
        sources = self._sources
        search_path = sources.env.get("PATH", os.defpath)
        return [
            *sources.expand(known().paths.toolchains),
            *variables.paths_in(sources.env),
            *toolchains.on_path(search_path, self._home),
            *toolchains.run_by((*sources.commands, *of_git), self._home),
            *(sys.executable, sys.prefix, sys.base_prefix, str(PACKAGE)),
        ]

    def _caches(self, general: str) -> set[str]:
        """Return the caches that the person has, and those that an installed program would make."""
        installed = toolchains.installed(self._sources.env.get("PATH", os.defpath))
        caches = {general}
        for program, entries in known().caches.items():
            for path in self._sources.expand(entries):
                if program in installed or os.path.isdir(path):
                    caches.add(self._place_of(path))
        ours = os.path.realpath(self._sources.places.cache)
        for path in map(os.path.realpath, filter(os.path.isdir, self._readable)):
            if general in parents(path) and not is_within(path, ours):
                caches.add(path)
        return {cache for cache in caches if not is_within(self._home, cache)}

    def _credentials(self) -> Iterator[str]:
        """Yield the usual places of credentials, by way of the real HOME."""
        entries = list(known().paths.credentials)
        for profile in profiles():
            entries.append(profile.folders.data.usual)
            entries += [f"~/{name}" for name in profile.login.in_home]
        home = str(self._sources.places.home)
        for path in self._sources.expand(entries):
            if is_within(path, home):
                path = self._home + path.removeprefix(home)
            yield path

    def _named_by_variables(self, env: Mapping[str, str]) -> Iterator[str]:
        """Yield what the granted variables point to. KUBECONFIG is no use without its file."""
        for name, value in env.items():
            path = value.removeprefix("unix://")
            if not os.path.isabs(path) or is_within(self._home, os.path.normpath(path)):
                continue
            matches = any(fnmatchcase(name, pattern) for pattern in self._grant.env)
            if name in self._grant.env or (matches and not os.path.isdir(path)):
                yield path

    def _add(self, rule: Rule, paths: Iterable[str | Path]) -> None:
        for path in paths:
            real = self._resolve(str(path))
            if real:
                self._rules[real] = rule

    def _forget_below(self, folder: str) -> None:
        for path in [path for path in self._rules if is_within(path, folder)]:
            if self._rules[path] == READ:
                del self._rules[path]

    def _place_of(self, path: str) -> str:
        """Return the real path of something that need not exist."""
        parent, name = os.path.split(os.path.normpath(path))
        return self._resolve(path) or os.path.join(self._place_of(parent), name)

    def _resolve(self, path: str, followed: int = 0) -> str:
        """Return a real path, or "" if nothing is there, and note each link on the way."""
        if path not in self._resolved:
            parent, name = os.path.split(path.rstrip("/") or "/")
            folder = self._resolve(parent, followed) if name else "/"
            self._resolved[path] = folder and self._step(folder, name, followed)
        return self._resolved[path]

    def _step(self, folder: str, name: str, followed: int) -> str:
        path = os.path.normpath(os.path.join(folder, name))
        if not os.path.islink(path):
            return path if os.path.exists(path) else ""
        if followed > _MOST_LINKS:
            return ""
        target = os.readlink(path)
        real = self._resolve(os.path.join(folder, target), followed + 1)
        if real:
            self.links[path] = real
        return real


def _borrowed_objects(git_directory: Path) -> list[Path]:
    """Return the stores that a clone made with `--reference` or `--shared` takes objects from."""
    objects = git_directory / "objects"
    try:
        lines = (objects / "info/alternates").read_bytes().splitlines()
    except OSError:
        return []
    return [objects / os.fsdecode(line) for line in lines]


def _remove_planted_links(rules: PathRules) -> None:
    """Remove what an earlier run left in a cache where this one has a rule, if it is a link.

    A mechanism makes the folders on the way to a rule, and must not be led elsewhere.
    """
    for path in rules:
        cache = next((parent for parent in parents(path) if parent in rules), None)
        if cache is None or not rules[cache].source:
            continue
        layers = [layer for layer in (rules[cache].source, *rules[cache].beneath) if layer != cache]
        for layer in layers:
            step = Path(layer)
            for name in Path(path).relative_to(cache).parts:
                step /= name
                if step.is_symlink():
                    step.unlink(missing_ok=True)
