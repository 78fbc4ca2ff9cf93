"""Trying each binding, for `doctor`."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from msgspec.structs import replace

from gatepost.agents.roster import Roster
from gatepost.config import POLICY_FILE
from gatepost.config.roles import Binding
from gatepost.core.agent import Brief, Report
from gatepost.core.error import GatepostError
from gatepost.core.finding import Finding, Health
from gatepost.core.hosts.profile import program_of
from gatepost.core.stop import Stop
from gatepost.core.text import edit_command, headline, listed
from gatepost.system import process

_SECONDS = 60
_EDIT = edit_command(POLICY_FILE)


def try_bindings(roster: Roster, root: Path) -> list[Finding]:
    """Return a finding for each binding. One that several roles share is tried once."""
    users: dict[Binding, list[str]] = {}
    for role, binding in roster.policy.roles.items():
        if not binding.none:
            users.setdefault(replace(binding, fallbacks=()), []).append(role)
            for fallback in binding.fallbacks:
                users.setdefault(fallback, []).append(f"{role} (fallback)")
    with ThreadPoolExecutor() as pool:
        results = pool.map(lambda binding: _try(roster, binding, root), users)
    return [
        Finding(f"role {listed(roles)}", *result)
        for roles, result in zip(users.values(), results, strict=True)
    ]


def _try(roster: Roster, binding: Binding, root: Path) -> tuple[Health, str, str]:
    if binding.person:
        return Health.OK, "A person answers", ""
    if binding.command:
        return _look_at_command(roster, binding.command, root)
    brief = Brief(
        role="agent", instructions="Say: ready", facts={}, cwd=root, tools=False, timeout=_SECONDS
    )
    try:
        answer = roster.run_as(binding, brief, Report, Stop())
    except GatepostError as error:
        return Health.FAULT, str(error), _next_command(roster, binding, error)
    return Health.OK, f"Answered in {answer.usage.seconds:.1f} s by {answer.by}", ""


def _next_command(roster: Roster, binding: Binding, error: GatepostError) -> str:
    if error.problem.next != "gatepost doctor":
        return error.problem.next
    if binding.host and shutil.which(program_of(binding.host), path=roster.env.get("PATH", "")):
        # Starting a host is how one logs in to it, or sees what else it lacks.
        return program_of(binding.host)
    return _EDIT


def _look_at_command(roster: Roster, command: str, root: Path) -> tuple[Health, str, str]:
    """Parse a command and look for its program. It is not run, since it may do anything."""
    program = re.match(r"\s*([\w./-]+)(?:\s|$)", command)
    script = (
        '/bin/sh -nc "$0" && { [ -z "$1" ] || command -v -- "$1" || ! echo "$1 was not found"; }'
    )
    argv = [*process.shell(script), command, program[1] if program else ""]
    outcome = process.run(argv, cwd=root, env=roster.env, timeout=_SECONDS)
    if outcome.succeeded:
        return Health.OK, "The command parses and its program is there. It was not run", ""
    return Health.FAULT, f"The command cannot run: {headline(outcome.output, 200)}", _EDIT
