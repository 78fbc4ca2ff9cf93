"""Getting between a check's command and its runner, for one run.

There are three ways in, since a command may close any one of them: a program on PATH under the
runner's name, a `sitecustomize` for Python, and a file that Node preloads.
"""

import json
import os
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.files import remove_tree
from gatepost.core.sandbox import Grant
from gatepost.project.checks import Prepared
from gatepost.runners.attached import launcher
from gatepost.runners.known import Recognised

_PACKAGE = "gatepost_attached"
_SITECUSTOMIZE = f"from {_PACKAGE} import python_reporter\n\npython_reporter.start()\n"


class Selection(Struct, frozen=True):
    """The part of a check's tests that is to run. Paths are from the root of the tree."""

    files: tuple[str, ...]
    tests: tuple[str, ...] = ()  # ids; with none, every test of the files
    others: tuple[str, ...] = ()  # the files that are known to hold other tests


class Attachment(Struct, frozen=True):
    """How to run a check so that its runners report."""

    command: str
    prepared: Prepared
    reports: Path  # the folder in which they do


@contextmanager
def attach(
    command: str, prepared: Prepared, recognised: Recognised, selection: Selection | None
) -> Iterator[Attachment]:
    """Yield how to run a command with its runners followed. The reports last for the block."""
    folder = Path(tempfile.mkdtemp(prefix="gatepost-tests-")).resolve()
    try:
        inherited = prepared.sandbox.variables(prepared.env)
        _furnish(folder, recognised, inherited.get("PATH", os.defpath))
        _write_plan(folder, prepared.path.resolve(), recognised, selection)
        variables = _variables(folder, recognised, inherited)
        grant = Grant(env=tuple(variables), writable=(str(folder),), readable=(sys.base_prefix,))
        attached = replace(
            prepared, env={**prepared.env, **variables}, sandbox=prepared.sandbox.granting(grant)
        )
        yield Attachment(_adapted(command, folder, recognised), attached, folder / "reports")
    finally:
        remove_tree(folder)


def _furnish(folder: Path, recognised: Recognised, search_path: str) -> None:
    shutil.copytree(
        launcher.ATTACHED, folder / _PACKAGE, ignore=shutil.ignore_patterns("__pycache__")
    )
    (folder / "reports").mkdir()
    (folder / "bin").mkdir()
    (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    launch = [os.path.realpath(sys.executable), "-I", "-S", str(folder / _PACKAGE / "launcher.py")]
    _write_script(folder / "launch", launch)
    for runner in recognised.runners.values():
        for program in runner.programs:
            if "/" not in program and shutil.which(program, path=search_path):
                _write_script(folder / "bin" / program, [*launch, program])


def _write_script(path: Path, argv: list[str]) -> None:
    path.write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n'))
    path.chmod(0o700)


def _write_plan(
    folder: Path, root: Path, recognised: Recognised, selection: Selection | None
) -> None:
    chosen = None
    if selection:
        chosen = {
            "files": [str(root / file) for file in selection.files],
            "tests": selection.tests,
            "others": [str(root / file) for file in selection.others],
        }
    runners = {name: msgspec.structs.asdict(runner) for name, runner in recognised.runners.items()}
    plan = {"root": str(root), "runners": runners, "selection": chosen}
    (folder / "plan.json").write_text(json.dumps(plan))


def _variables(folder: Path, recognised: Recognised, env: Mapping[str, str]) -> dict[str, str]:
    def before(first: object, name: str, separator: str) -> str:
        return separator.join(filter(None, [str(first), env.get(name)]))

    runners = recognised.runners.values()
    variables = {
        launcher.VARIABLE: str(folder),
        "PATH": f"{folder}/bin{os.pathsep}{env.get('PATH', os.defpath)}",
    }
    if any(runner.in_python for runner in runners):
        variables["PYTHONPATH"] = before(folder, "PYTHONPATH", os.pathsep)
    if any("node" in runner.programs for runner in runners):
        preload = launcher.node_option(str(folder / _PACKAGE))
        variables["NODE_OPTIONS"] = before(preload, "NODE_OPTIONS", " ")
    return variables


def _adapted(command: str, folder: Path, recognised: Recognised) -> str:
    """Return the command, changed only where its own words would close every way in."""
    if any(runner.in_python for runner in recognised.runners.values()):
        ours = f"PYTHONPATH={shlex.quote(str(folder))}{os.pathsep}"
        command = re.sub(r"(?<![\w$])PYTHONPATH=(?=\S)", lambda _: ours, command)
    launch = shlex.quote(str(folder / "launch"))
    for program in recognised.by_path:
        as_a_word = rf"(?<![^\s;&|(]){re.escape(program)}(?!\S)"
        command = re.sub(as_a_word, lambda found: f"{launch} {found[0]}", command)
    return command
