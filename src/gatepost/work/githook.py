"""Registering the git hook that judges an agent's finished commit, and the permits that wake it."""

import os
import re
import shlex
import sys
from functools import cached_property
from pathlib import Path

from gatepost.core.calls.effect import Analysis
from gatepost.core.digest import digest
from gatepost.core.files import replace_file
from gatepost.core.hosts.profile import profile_of
from gatepost.project.clone import Clone
from gatepost.work.excludes import exclude

TRANSACTION = "reference-transaction"
MESSAGE = "prepare-commit-msg"
_MARK = "/gatepost/git-hook"
_CHAINED = ".before-gatepost"
_USAGE_ERROR = 129
_SHELLS = ("sh", "bash", "dash", "zsh")

_SCRIPT = """\
#!/bin/sh
# Written by Gatepost. It does nothing unless an agent's call is under way.
# `git commit` sets this for its hooks, and a fetch or a rebase, with their many updates, do not.
[ -n "$GIT_AUTHOR_DATE" ] && [ -x {python} ] || exit 0
updates=
if [ "$1" = {transaction} ]; then
    [ "$2" = prepared ] && updates=$(grep -E ' (HEAD$|refs/heads/)') || exit 0
fi
for permit in "${{0%/*}}"/permits/*; do
    [ ! -e "$permit" ] || exec {python} -EP -m gatepost.surfaces.githook "$1" "${{updates:-$2}}"
done
"""
# A hooks directory may serve other clones too, and this one may be moved or lose Gatepost.
_CALL = (
    'gatepost="$(git rev-parse --git-common-dir)'
    + _MARK
    + '"; [ ! -x "$gatepost" ] || "$gatepost" {name} "$@"'
)
_STUB = "#!/bin/sh\n# Written by Gatepost.\n{call}\n"
_CHAIN = """\
#!/bin/sh
# Written by Gatepost. The hook that was here runs first.
input=$(cat)
feed() {{ [ -z "$input" ] || printf '%s\\n' "$input"; }}
feed | {earlier} "$@" || exit
feed | {{ {call}; }}
"""


class GitHook:
    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self._git = clone.git
        self._names = (TRANSACTION, MESSAGE) if clone.policy.guards.trailer else (TRANSACTION,)
        self._script = clone.state / "git-hook"
        self._content = os.fsencode(
            _SCRIPT.format(transaction=TRANSACTION, python=shlex.quote(sys.executable))
        )
        self._folder = (
            clone.root / self._git.run("rev-parse", "--git-path", "hooks", hooks=True).text
        )
        self._configured = {
            name for name in self._names if clone.settings.get(_key(name)) == _command(name)
        }
        self._by_config = self._git.attempt("hook", "list", TRANSACTION).code != _USAGE_ERROR

    @property
    def registered(self) -> bool:
        return _read(self._script) == self._content and all(map(self._has, self._names))

    @cached_property
    def obstructed(self) -> bool:
        """Where git takes no hook from its config, ours needs a directory, and must not displace a tracked one."""
        missing = (
            []
            if self._by_config
            else [self._folder / name for name in self._names if not self._has(name)]
        )
        tracked = (
            not self._git.attempt("ls-files", "--error-unmatch", f":(literal){file}").code
            for file in missing
        )
        existing = next(
            folder for folder in (self._folder, *self._folder.parents) if folder.exists()
        )
        return bool(missing) and (
            not (existing.is_dir() and os.access(existing, os.W_OK)) or any(tracked)
        )

    def will_run(self, host: str, analysis: Analysis) -> bool:
        settings = (
            setting.lower() for part in analysis.parts if part.git for setting in part.git.settings
        )
        if self.obstructed or any(
            setting.startswith(("hook.", "core.hookspath")) for setting in settings
        ):
            return False
        return profile_of(host).capabilities.runs_git_hooks_folder or self._by_config

    def register(self) -> None:
        if self.registered or self.obstructed:
            return
        with self._clone.repository_lock():
            replace_file(self._script, self._content, 0o755)
            for name in self._names:
                if not self._has(name):
                    (self._configure if self._by_config else self._install)(name)

    def wake_for(self, session: str) -> None:
        self.register()
        permit = permit_file(self._clone, session)
        permit.parent.mkdir(exist_ok=True)
        permit.touch()

    def _has(self, name: str) -> bool:
        if self._by_config:
            return name in self._configured
        return os.access(self._folder / name, os.X_OK) and _MARK.encode() in _read(
            self._folder / name
        )

    def _configure(self, name: str) -> None:
        self._git.run("config", "--local", "--replace-all", f"hook.gatepost-{name}.event", name)
        self._git.run("config", "--local", _key(name), _command(name))
        self._configured.add(name)

    def _install(self, name: str) -> None:
        hook = self._folder / name
        call = _CALL.format(name=name)
        chained = hook.with_name(name + _CHAINED)
        if os.path.lexists(hook) and _MARK.encode() not in _read(hook):
            os.replace(hook, chained)
        self._exclude(hook, chained)
        chains = os.access(chained, os.X_OK)
        text = (
            _CHAIN.format(earlier=_running(chained), call=call)
            if chains
            else _STUB.format(call=call)
        )
        replace_file(hook, os.fsencode(text))
        hook.chmod(0o755)

    def _exclude(self, *files: Path) -> None:
        root = self._clone.root
        common = self._clone.common
        paths = (file.parent.resolve() / file.name for file in files)
        inside = (
            path.relative_to(root)
            for path in paths
            if path.is_relative_to(root) and not path.is_relative_to(common)
        )
        exclude(
            self._clone, (b"/" + re.sub(rb"[*?[\\]", rb"\\\g<0>", bytes(path)) for path in inside)
        )


def permit_file(clone: Clone, session: str) -> Path:
    """It exists while one of the session's calls may commit. Which tree is permitted is the ledger's to say."""
    return clone.state / "permits" / digest(session)[:32]


def _key(name: str) -> str:
    return f"hook.gatepost-{name}.command"


def _command(name: str) -> str:
    return f"sh -c {shlex.quote(_CALL.format(name=name))} gatepost"


def _running(chained: Path) -> str:
    """Hook managers' shell scripts tell which hook they are from $0, so those keep their old name."""
    first = os.fsdecode(_read(chained).partition(b"\n")[0])
    words = first[2:].split() if first.startswith("#!") else []
    if words and os.path.basename(words[-1]) in _SHELLS:
        return f"""{shlex.join(words)} -c '. "$0{_CHAINED}"' "$0\""""
    return f'"$0{_CHAINED}"'


def _read(file: Path) -> bytes:
    return file.read_bytes() if file.is_file() else b""
