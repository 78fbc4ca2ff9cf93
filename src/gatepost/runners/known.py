"""Which test runners a check ends in, through package scripts, Make and wrappers."""

import re
from functools import cache

from msgspec import Struct

from gatepost.config import Policy
from gatepost.config.runners import Runner
from gatepost.core.data import load_data
from gatepost.runners.attached.launcher import command_line
from gatepost.shell.analysis import walk_command
from gatepost.shell.knowledge import ProgramKnowledge
from gatepost.shell.sources import FileSource
from gatepost.shell.uses import Place


class Recognised(Struct, frozen=True):
    """The runners of one check."""

    runners: dict[str, Runner]
    by_path: frozenset[str] = frozenset()  # their programs, where the command gives a path

    def __or__(self, other: "Recognised") -> "Recognised":
        return Recognised(self.runners | other.runners, self.by_path | other.by_path)

    @property
    def selects_files(self) -> bool:
        """Whether each runner can be given files. The others are given names of tests."""
        return all(runner.files or runner.in_python for runner in self.runners.values())

    @property
    def can_select(self) -> bool:
        """Whether it is known how to run only some of the tests."""
        runners = self.runners.values()
        return bool(runners) and all(
            runner.files or runner.tests or runner.in_python for runner in runners
        )


@cache
def _packaged() -> dict[str, Runner]:
    return load_data("runners/known.toml", dict[str, Runner])


def recognise(policy: Policy, name: str, files: FileSource, root: str) -> Recognised:
    """Return the runners that a check starts. One that names its own report needs none."""
    check = policy.checks[name]
    if check.report:
        return Recognised({})
    known = _packaged() | policy.runners
    runners = {}
    by_path = set()
    # Not only the last commands: where a runner's own script can be read, the walk goes on into it.
    for part in walk_command(check.run, files, ProgramKnowledge(None), Place(root)).parts:
        if not part.argv:
            continue
        for runner_name, runner in known.items():
            if re.match(runner.command, command_line(_without_module_option(part.argv))):
                runners[runner_name] = runner
                program = part.argv[0]
                if "/" in program and program.rpartition("/")[2] in runner.programs:
                    by_path.add(program)
    return Recognised(runners, frozenset(by_path))


def _without_module_option(argv: tuple[str, ...]) -> list[str]:
    """Return `$PYTHON -m pytest` as `pytest`. For a known interpreter, the shell's reader has."""
    if argv[1:2] == ("-m",) and len(argv) > 2:
        return list(argv[2:])
    return list(argv)
