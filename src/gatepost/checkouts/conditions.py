"""What a check gets from its caller, and so what its result depends on besides the tree and the policy."""

import hashlib
import re
from collections.abc import Mapping

from gatepost.checkouts.included import included_paths
from gatepost.core.digest import digest
from gatepost.core.hosts.profile import profiles, session_variables
from gatepost.core.sandbox import Sandbox
from gatepost.git import inheritable
from gatepost.project.clone import Clone

# These only say which shell, terminal, login, session or test a process belongs to. Any other
# variable may matter.
_INCIDENTAL = re.compile(
    r"_|PWD|OLDPWD|SHLVL|PS[0-4]|GPG_TTY|WINDOWID|STY|WINDOW|TMUX(_PANE)?|ZELLIJ.*|SSH_(CLIENT|CONNECTION|TTY)"
    r"|(TERM|ITERM|XDG)_SESSION_ID|SECURITYSESSIONID|WT_SESSION"
    r"|(KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|VSCODE|STARSHIP|ATUIN)_.*|INVOCATION_ID|JOURNAL_STREAM"
    r"|PYTEST_CURRENT_TEST"
)


def _is_incidental(name: str) -> bool:
    of_a_host = any(name in profile.variables.incidental for profile in profiles())
    return of_a_host or name in session_variables() or bool(_INCIDENTAL.fullmatch(name))


def conditions_of(clone: Clone, env: Mapping[str, str], sandbox: Sandbox) -> str:
    """One digest of the variables that reach a check, and of the files that .worktreeinclude gives it."""
    variables = {
        name: value
        for name, value in sandbox.variables(inheritable(env)).items()
        if not _is_incidental(name)
    }
    files = {}
    for path in included_paths(clone):
        with (clone.root / path).open("rb") as file:
            files[path] = hashlib.file_digest(file, "sha256").hexdigest()
    # As ASCII, since neither a variable nor a path need be valid text.
    return digest(ascii([sorted(variables.items()), sorted(files.items())]))
