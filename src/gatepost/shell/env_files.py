"""The .env files from which a project's tools take their settings."""

import re
from collections.abc import Iterator

from gatepost.shell.call import Call
from gatepost.shell.disk import nearest_with
from gatepost.shell.knowledge.names import Names
from gatepost.shell.value import Value, Where

_USUAL = Names("variables.env_files")
_NAMED = re.compile(r"(?<![\w./-])[\w./-]{0,200}\.env(?:\.[\w.-]+)?(?![\w/])")
_SETTING = re.compile(r"""^[ \t]*(?:export )?(\w+)[ \t]*=[ \t]*["']?([^\s"']*)""", re.MULTILINE)


def settings_of(call: Call) -> Iterator[tuple[str, str, str]]:
    """Yield the file, the name and the value of each setting that a command may load.

    A variable that the call itself exports is left out, since it wins over a file's.
    """
    if not call.cwd or call.state.where is not Where.HERE:
        return
    seen = set(call.state.exported)
    for path in _named_files(call) or _usual_files(call):
        content = call.load(call.disk.content(path))
        settings = dict(_SETTING.findall(content.text))
        for name, value in settings.items():
            if name not in seen:
                yield path, name, value
        seen.update(settings)


def _named_files(call: Call) -> list[str]:
    """Return the files that the command or its callers name, as in `dotenv -e .env.test -- ...`."""
    names = []
    index: int | None = call.part
    while index is not None:
        part = call.trace.parts[index]
        names += _NAMED.findall(part.text[:2000])
        index = part.parent
    return [path for name in names if call.disk.is_file(path := call.path(Value(name)))]


def _usual_files(call: Call) -> list[str]:
    """Return the files in the working directory, and then those at the top of the checkout."""
    top = nearest_with(call.cwd, ".git", source=call.disk.source) or call.cwd
    folders = dict.fromkeys([call.cwd, top])
    return [f"{folder}/{name}" for folder in folders for name in _USUAL.words]
