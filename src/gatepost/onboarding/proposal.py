"""What a repository's files suggest as its policy."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatepost.config.checks import Check, WorkspaceSettings
from gatepost.git import Git
from gatepost.onboarding import python, services, toolchains
from gatepost.onboarding.project import Project, Toolchain

_NOT_PROJECTS = re.compile(
    r"\..*|docs?|examples?|samples?|tests?|vendor|third.party|bench\w*|fuzz|node_modules"
)
_KINDS = re.compile(r"lint|e2e|test|build|mypy|ruff|clippy|vet")


class Proposal(Struct, frozen=True):
    """The checks and the set-up for a policy, and notes on what was left out."""

    checks: dict[str, Check]
    workspace: WorkspaceSettings
    complaints: list[str]


def propose(git: Git, given: Sequence[str]) -> Proposal:
    """Propose checks, or take the `given` commands for them, with the set-up that they rely on."""
    files = git.fields("ls-files", "-z")
    if not files:
        files = git.fields("ls-files", "-z", "--others", "--exclude-standard")
    found = _toolchains(git.cwd, files, git.env.get("PATH", ""))
    checks = _named(given) or _checks_of(found)
    used = [toolchain for toolchain in found if _is_used(toolchain, checks)]
    setup = " && ".join(toolchain.setup for toolchain in used if toolchain.setup)
    keep = tuple(dict.fromkeys(path for toolchain in used for path in toolchain.keep))
    complaints = [toolchain.complaint for toolchain in found if toolchain.complaint]
    top = Project(git.cwd, set(files), "")
    workspace = WorkspaceSettings(setup, keep, network=services.local_servers(top))
    return Proposal(checks, workspace, complaints + services.advice_on_docker(top))


def _checks_of(found: list[Toolchain]) -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for toolchain in found:
        for name, check in toolchain.checks.items():
            if name in checks:
                name = f"{toolchain.name}-{name}"
            checks[name] = check
    return checks


def _is_used(toolchain: Toolchain, checks: dict[str, Check]) -> bool:
    if not toolchain.used_by:
        return False
    return any(re.search(toolchain.used_by, check.run) for check in checks.values())


def _named(commands: Sequence[str]) -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for number, command in enumerate(commands, 1):
        kind = _KINDS.search(command)
        name = kind[0] if kind else "check"
        if name in checks:
            name = f"{name}-{number}"
        checks[name] = Check(command)
    return checks


def _toolchains(root: Path, files: list[str], search_path: str) -> list[Toolchain]:
    """Return the root's toolchains, then those that only a folder just below it uses."""
    top = Project(root, set(files), search_path)
    found = list(_languages(top))
    covered = {toolchain.name for toolchain in found if toolchain.checks}
    for folder, names in _folders(files):
        for toolchain in _languages(Project(root / folder, names, search_path)):
            if (toolchain.checks or toolchain.complaint) and toolchain.name not in covered:
                found.append(_within(folder, toolchain))
    make = toolchains.make(top)
    if make:
        taken = {name for toolchain in found for name in toolchain.checks}
        if taken:
            taken.add("build")
        remaining = {name: check for name, check in make.checks.items() if name not in taken}
        found.append(replace(make, checks=remaining))
    # Beside another toolchain, CMake usually builds an extension that the other one tests.
    if not any(toolchain.checks for toolchain in found):
        cmake = toolchains.cmake(top)
        if cmake:
            found.append(cmake)
    return found


def _folders(files: list[str]) -> Iterator[tuple[str, set[str]]]:
    """Yield each top folder that may be a project, with its files."""
    folders: dict[str, set[str]] = {}
    for file in files:
        folder, slash, name = file.partition("/")
        if slash:
            folders.setdefault(folder, set()).add(name)
    for folder, names in sorted(folders.items()):
        if folder.isprintable() and not _NOT_PROJECTS.fullmatch(folder):
            yield folder, names


def _languages(project: Project) -> Iterator[Toolchain]:
    for detect in (python.toolchain, toolchains.node, toolchains.rust, toolchains.go):
        toolchain = detect(project)
        if toolchain:
            yield toolchain


def _within(folder: str, toolchain: Toolchain) -> Toolchain:
    """Return a toolchain whose commands first enter its folder."""
    enter = f"cd {shlex.quote(f'./{folder}' if folder.startswith('-') else folder)} && "
    checks = {
        f"{folder}-{name}": replace(check, run=enter + check.run)
        for name, check in toolchain.checks.items()
    }
    return replace(
        toolchain, checks=checks, setup=toolchain.setup and f"({enter}{toolchain.setup})"
    )
