"""Starts a program of a check: a test runner with the arguments for a report, any other as it is.

Usage: launcher.py PROGRAM [ARGUMENT...]. A runner gets an environment without Gatepost's additions,
so a runner that one of its tests starts is not followed.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import sys
import time
from typing import Any

# Names the run's folder, until a runner has been found.
VARIABLE = "GATEPOST_TEST_RUN"
ATTACHED = os.path.dirname(os.path.abspath(__file__))
FOLDER = os.path.dirname(ATTACHED)

_NODE_OPTIONS_WITH_VALUE = ("-r", "--require", "--import", "--loader", "--experimental-loader")


def node_option(attached: str) -> str:
    """Return what NODE_OPTIONS needs, for a Node that is not started through PATH."""
    return "--require " + json.dumps(f"{attached}/node_preload.cjs", ensure_ascii=False)


def _program_index(argv: list[str]) -> int:
    """Return where the real program stands: for Node, that is its script."""
    if os.path.basename(argv[0]) != "node":
        return 0
    for index in range(1, len(argv)):
        if argv[index] == "--test":
            break
        if not argv[index].startswith("-") and argv[index - 1] not in _NODE_OPTIONS_WITH_VALUE:
            return index
    return 0


def command_line(argv: list[str]) -> str:
    """Return a command as runners are recognised by: `node bin/jest.js -i` gives `jest -i`."""
    index = _program_index(argv)
    program = re.sub(r"\.[cm]?js$", "", os.path.basename(argv[index]))
    return " ".join([program, *argv[index + 1 :]])


def read_plan() -> dict[str, Any]:
    """Return what `attachment.py` wrote for this run."""
    with open(f"{FOLDER}/plan.json", encoding="utf-8") as file:
        plan: dict[str, Any] = json.load(file)
    return plan


def claim(runner: str) -> str:
    """Note that a runner starts, hide Gatepost from its tests, and return its report's path."""
    del os.environ[VARIABLE]
    for name in ("PATH", "PYTHONPATH"):
        _set(name, _without_ours(os.environ.get(name, "")))
    _set("NODE_OPTIONS", os.environ.get("NODE_OPTIONS", "").replace(node_option(ATTACHED), ""))
    stem = f"{FOLDER}/reports/{time.time_ns()}-{os.getpid()}"
    with open(f"{stem}.started", "w", encoding="utf-8") as file:
        json.dump({"runner": runner, "cwd": os.getcwd()}, file)
    return f"{stem}.report"


def _set(name: str, value: str) -> None:
    if value.strip():
        os.environ[name] = value.strip()
    else:
        os.environ.pop(name, None)


def _without_ours(search_path: str) -> str:
    entries = search_path.split(os.pathsep)
    return os.pathsep.join(entry for entry in entries if not entry.startswith(FOLDER))


def _is_option(word: str, option: str) -> bool:
    return word.partition("=")[0] == option.partition("=")[0]


def _filled(template: list[str], values: dict[str, Any]) -> list[str]:
    """Return the arguments with their placeholders filled. A list gives an argument for each."""
    words = []
    for word in template:
        if isinstance(values.get(word), list):
            words += values[word]
        else:
            words.append(re.sub(r"\{\w+\}", lambda found: values.get(found[0], found[0]), word))
    return words


def _without_files(words: list[str], flags: list[str]) -> list[str]:
    """Return the options and their values. In doubt a word stays, and more tests run."""
    kept = []
    is_value = False
    for word in words:
        if is_value or word.startswith("-"):
            kept.append(word)
        is_value = word.startswith("-") and "=" not in word and word not in flags
    return kept


def _selecting(runner: dict[str, Any], selection: dict[str, Any]) -> list[str] | None:
    """Return the arguments that run only the chosen tests, or None if none of them is here."""
    arguments = []
    if selection["tests"] and runner["tests"]:
        matches = (re.match(runner["name"], test.partition("::")[2]) for test in selection["tests"])
        names = sorted({found[found.lastindex or 0] for found in matches if found})
        pattern = "|".join(re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", name) for name in names)
        arguments += _filled(runner["tests"], {"{names}": names, "{pattern}": pattern})
    if runner["files"]:
        here = os.path.join(os.getcwd(), "")
        files = [path for path in selection["files"] if os.path.join(path, "").startswith(here)]
        if not files:
            return None
        arguments += _filled(runner["files"], {"{files}": files})
    return arguments


def _with_arguments(
    argv: list[str], runner: dict[str, Any], reporting: list[str], selecting: list[str]
) -> list[str]:
    """Return a runner's command with the added arguments, each where the runner takes it."""
    argv = [word for word in argv if word not in runner["drop"]]
    passed_on = []
    start = _program_index(argv) + 1
    if "--" in argv[start:]:
        end = argv.index("--", start)
        argv, passed_on = argv[:end], argv[end + 1 :]
    if "--" in selecting:
        end = selecting.index("--")
        selecting, passed_on = selecting[:end], passed_on + selecting[end + 1 :]
    selecting = [word for word in selecting if not (word.startswith("--") and word in argv)]
    defaults = [
        option
        for option in runner["defaults"]
        if not any(_is_option(word, option) for word in argv)
    ]
    follows_a_word = runner["after"] in argv[start:]
    if follows_a_word:
        start = argv.index(runner["after"], start) + 1
    own = argv[start:]
    if selecting and "{files}" in runner["files"]:
        own = _without_files(own, runner["flags"])
    if follows_a_word:
        arguments = [*reporting, *defaults, *own, *selecting]
    else:
        arguments = [*own, *reporting, *defaults, *selecting]
    if passed_on:
        arguments += ["--", *passed_on]
    return argv[:start] + arguments


def _run_copying_output(argv: list[str], report: str, *, show_go_events: bool) -> int:
    """Run a runner whose output is its report, and pass that output on."""
    import subprocess

    child = subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert child.stdout
    with open(report, "wb", buffering=0) as file:
        for line in child.stdout:
            file.write(line)
            sys.stdout.buffer.write(_go_output(line) if show_go_events else line)
            sys.stdout.buffer.flush()
    code = child.wait()
    return code if code >= 0 else 128 - code


def _go_output(line: bytes) -> bytes:
    try:
        return str(json.loads(line).get("Output", "")).encode(errors="replace")
    except (ValueError, AttributeError):
        return line


def _run_runner(argv: list[str], name: str, plan: dict[str, Any]) -> int:
    import subprocess

    runner = plan["runners"][name]
    selection = plan["selection"]
    selecting = _selecting(runner, selection) if selection else []
    if selecting is None:
        return 0
    report = claim(name)
    values = {"{report}": report, "{attached}": ATTACHED}
    for variable, value in runner["env"].items():
        os.environ[variable] = _filled([value], values)[0]
    command = _with_arguments(argv, runner, _filled(runner["report"], values), selecting)
    if runner["format"] in ("go", "libtest"):
        show_go_events = runner["format"] == "go" and "-json" not in argv
        code = _run_copying_output(command, report, show_go_events=show_go_events)
    elif selection:
        code = subprocess.call(command)
    else:
        _become(command)
    # With chosen tests only the report counts, and the rest of the check's command has to run.
    return 0 if selection else code


def _become(argv: list[str]) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that is inherited
    os.execv(argv[0], argv)


def _runner_of(argv: list[str], plan: dict[str, Any]) -> str | None:
    """Return the runner that a command starts, if its arguments are how it is asked to report."""
    inherited = os.environ.get("NODE_OPTIONS", "").split()
    for name, runner in plan["runners"].items():
        if runner["in_python"] or not re.match(runner["command"], command_line(argv)):
            continue
        # Node pairs reporters with destinations in order, and those of NODE_OPTIONS come first.
        if not any(_is_option(word, option) for word in inherited for option in runner["defaults"]):
            return str(name)
    return None


def main(argv: list[str]) -> int:
    program = shutil.which(argv[0], path=_without_ours(os.environ.get("PATH", "")))
    if program is None:
        sys.stderr.write(f"{argv[0]}: not found\n")
        return 127
    argv = [program, *argv[1:]]
    if VARIABLE in os.environ:
        plan = read_plan()
        runner = _runner_of(argv, plan)
        if runner:
            return _run_runner(argv, runner, plan)
        if any(runner["in_python"] for runner in plan["runners"].values()):
            # The check may have set a PYTHONPATH of its own.
            own = _without_ours(os.environ.get("PYTHONPATH", ""))
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [FOLDER, own]))
    os.environ["GATEPOST_LAUNCHED"] = str(os.getpid())  # tells node_preload.cjs not to ask again
    _become(argv)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
