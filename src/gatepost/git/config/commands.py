"""The commands that git's configuration names, and the settings that keep them from running a candidate's code.

Git starts such a command at the top of the checkout, so `./tools/filter` is whatever the
checked-out commit says. Each function here returns settings that override the user's own.
"""

import re
import shlex
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

Setting = tuple[str, str]
Configuration = Sequence[Setting]  # in git's order, since a key may repeat

LAUNCHER = "GATEPOST_DRIVER"

_HOOK_EVENT = re.compile(r"(hook\..+)\.event")
_TEXTCONV = re.compile(r"diff\..+\.textconv")
_MERGE_DRIVER = re.compile(r"merge\..+\.driver")
_FILTER = re.compile(r"filter\..+\.(clean|smudge|process)")
_CREDENTIAL_HELPER = re.compile(r"credential\.(.+\.)?helper")
_SHELL_COMMAND = re.compile(r"core\.sshcommand|gpg\.ssh\.defaultkeycommand")
_PROGRAM = re.compile(r"core\.askpass|gpg\.(.+\.)?program|lfs\.customtransfer\..+\.path")
# These run nothing from the tree, and need the git directory or the user's logins.
_TRUSTED_FILTER = re.compile(r"""["']?(/[^"';&|$`]*/)?git[- ](lfs|crypt|annex)["']?( [\w%-]+)*""")
_TRUE = ("true", "yes", "on", "1")
_BOOLEANS = (*_TRUE, "", "false", "no", "off", "0")
_WORD = re.compile(r"""(?<![^\s!;&|])(["']?)([\w.][\w./-]*)\1(?![^\s;&|])""")


def is_true(value: str | None) -> bool:
    """Return whether git reads a setting's value as true."""
    return value is not None and value.lower() in _TRUE


def switched_off(configuration: Configuration) -> Iterator[Setting]:
    """Disable configured hooks, a monitor script and text conversion, none of which Gatepost needs."""
    for key, value in dict(configuration).items():
        if hook := _HOOK_EVENT.fullmatch(key):
            yield f"{hook[1]}.enabled", "false"
        elif key == "core.fsmonitor" and value.lower() not in _BOOLEANS:
            yield key, "false"
        elif _TEXTCONV.fullmatch(key):
            yield key, "cat"


def merge_drivers(configuration: Configuration) -> dict[str, str]:
    return {key: command for key, command in configuration if _MERGE_DRIVER.fullmatch(key)}


def merge_drivers_failing(configuration: Configuration) -> list[Setting]:
    """Make each merge driver report a conflict, and run nothing."""
    return [(key, "false") for key in merge_drivers(configuration)]


def drivers(configuration: Configuration) -> dict[str, str]:
    """Return the filters and merge drivers that might run something from the tree."""
    filters = {
        key: command
        for key, command in dict(configuration).items()
        if _FILTER.fullmatch(key) and command and not _TRUSTED_FILTER.fullmatch(command)
    }
    return filters | merge_drivers(configuration)


def drivers_launched(configuration: Configuration) -> Iterator[Setting]:
    """Hand each driver's command, on descriptor 9, to the shell command in the variable `LAUNCHER`.

    Git puts quoted file names in place of `%f` and its kin. A here-document passes the result on
    untouched, and ends with a word that no file name can foresee.
    """
    end = uuid.uuid4().hex
    for key, command in drivers(configuration).items():
        yield key, f"eval \"${LAUNCHER}\" 9<<'{end}'\n{command}\n{end}\n"


def logins_anchored(configuration: Configuration, root: Path) -> Iterator[Setting]:
    """Make the commands that sign or log in use the scripts in `root`.

    They need credentials, so cannot be confined.
    """
    for key, value in dict(configuration).items():
        if _SHELL_COMMAND.fullmatch(key) and _anchor(value, root) != value:
            yield key, _anchor(value, root)
        elif _PROGRAM.fullmatch(key) and "/" in value and not value.startswith(("/", "~")):
            yield key, str(root / value)
    helpers = [(key, value) for key, value in configuration if _CREDENTIAL_HELPER.fullmatch(key)]
    anchored = [
        (key, _anchor(value, root) if value.startswith("!") else value) for key, value in helpers
    ]
    if anchored != helpers:
        yield "credential.helper", ""  # empties the list
        yield from anchored


def _anchor(command: str, root: Path) -> str:
    def absolute(word: re.Match[str]) -> str:
        path = root / word[2]
        if word[2].startswith("./") or path.is_file():
            return shlex.quote(str(path))
        return word[0]

    return _WORD.sub(absolute, command)


def as_variables(settings: Configuration, env: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that give git these settings, after any that `env` gives it."""
    count = int(env.get("GIT_CONFIG_COUNT") or 0)
    variables = {}
    for key, value in settings:
        variables[f"GIT_CONFIG_KEY_{count}"] = key
        variables[f"GIT_CONFIG_VALUE_{count}"] = value
        count += 1
        variables["GIT_CONFIG_COUNT"] = str(count)
    return variables


def as_file(settings: Configuration) -> str:
    """Return the text of a config file that holds these settings."""
    lines = []
    for key, value in settings:
        section, _, name = key.rpartition(".")
        section, dotted, subsection = section.partition(".")
        heading = f"{section} {_quote(subsection)}" if dotted else section
        lines.append(f"[{heading}]\n\t{name} = {_quote(value)}\n")
    return "".join(lines)


def _quote(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
