"""Registering the git hook that judges an agent's finished commit."""

import os
import shlex
import sys
from pathlib import Path

from gatepost.clone import Clone
from gatepost.core.error import Problem
from gatepost.core.files import replace_file
from gatepost.work.refusals import refuse

TRANSACTION, MESSAGE = "reference-transaction", "prepare-commit-msg"
_MARK = "/gatepost/git-hook"
_CHAINED = ".before-gatepost"
_USAGE_ERROR = 129
_SHELLS = ("sh", "bash", "dash", "zsh")

_SCRIPT = """\
#!/bin/sh
# Written by Gatepost. It does nothing unless an agent's call is under way.
[ "$1" != {transaction} ] || [ "$2" = prepared ] || exit 0
for permit in "${{0%/*}}"/permits/*; do
    [ -e "$permit" ] && [ -x {python} ] && exec {python} -EP -m gatepost.surfaces.githook "$@"
done
exit 0
"""
# A hooks directory may serve other clones too, and this one may be moved or lose Gatepost.
_CALL = 'gatepost="$(git rev-parse --git-common-dir)' + _MARK + '"; [ ! -x "$gatepost" ] || "$gatepost" {name} "$@"'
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
        self._content = os.fsencode(_SCRIPT.format(transaction=TRANSACTION, python=shlex.quote(sys.executable)))
        self._folder = clone.root / self._git.run("rev-parse", "--git-path", "hooks", hooks=True).text
        self._configured = {it for it in self._names if clone.settings.get(_key(it)) == _command(it)}
        self._by_config = self._git.attempt("hook", "list", TRANSACTION).code != _USAGE_ERROR

    @property
    def registered(self) -> bool:
        return _read(self._script) == self._content and all(map(self._has, self._names))

    @property
    def obstacle(self) -> Problem | None:
        """Where git takes no hook from its config, ours must not displace one that the repository tracks."""
        for name in () if self._by_config else (it for it in self._names if not self._has(it)):
            hook = self._folder / name
            tracked = not self._git.attempt("ls-files", "--error-unmatch", "--", f":(literal){hook}").code
            if tracked or (self._folder.exists() and not self._folder.is_dir()):
                message = (
                    f"Gatepost cannot put its git hook at {hook}, and git before 2.54 takes none from its config. "
                    f"The person can upgrade git, or end that hook with this line: {_CALL.format(name=name)}"
                )
                return Problem("hook-unregistered", message, f"$EDITOR {shlex.quote(str(hook))}")
        return None

    def register(self) -> None:
        if self.registered:
            return
        with self._clone.repository_lock():
            replace_file(self._script, self._content, 0o755)
            refuse(self.obstacle)
            for name in self._names:
                if not self._has(name):
                    (self._configure if self._by_config else self._install)(name)

    def _has(self, name: str) -> bool:
        if self._by_config and name in self._configured:
            return True
        return os.access(self._folder / name, os.X_OK) and _MARK.encode() in _read(self._folder / name)

    def _configure(self, name: str) -> None:
        self._git.run("config", "--local", "--replace-all", f"hook.gatepost-{name}.event", name)
        self._git.run("config", "--local", _key(name), _command(name))
        self._configured.add(name)

    def _install(self, name: str) -> None:
        hook, call = self._folder / name, _CALL.format(name=name)
        chained = hook.with_name(name + _CHAINED)
        if os.path.lexists(hook) and _MARK.encode() not in _read(hook):
            os.replace(hook, chained)
        self._exclude(hook, chained)
        chains = os.access(chained, os.X_OK)
        text = _CHAIN.format(earlier=_running(chained), call=call) if chains else _STUB.format(call=call)
        replace_file(hook, os.fsencode(text))
        hook.chmod(0o755)

    def _exclude(self, *files: Path) -> None:
        root, listing = self._clone.root, self._clone.common / "info/exclude"
        inside = [it.parent.resolve() / it.name for it in files]
        inside = [it for it in inside if it.is_relative_to(root) and not it.is_relative_to(self._clone.common)]
        known = _read(listing)
        if lines := [line for it in inside if (line := b"/" + bytes(it.relative_to(root))) not in known.splitlines()]:
            replace_file(listing, b"\n".join([*known.splitlines(), *lines, b""]))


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
