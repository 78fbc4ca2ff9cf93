"""What a repository's files suggest as its policy."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatepost.config.checks import Check, WorkspaceSettings
from gatepost.git import Git
from gatepost.onboarding import python, toolchains
from gatepost.onboarding.project import Project, Toolchain

_NOT_PROJECTS = re.compile(
    r"\..*|docs?|examples?|samples?|tests?|vendor|third.party|bench\w*|fuzz|node_modules"
)
_KINDS = re.compile(r"lint|e2e|test|build|mypy|ruff|clippy|vet")


class Proposal(Struct, frozen=True):
    checks: dict[str, Check]
    workspace: WorkspaceSettings
    complaints: list[str]


def propose(git: Git, given: Sequence[str]) -> Proposal:
    """With commands `given`, they are the checks, and only the set-up that they rely on is proposed."""
    files = git.fields("ls-files", "-z") or git.fields(
        "ls-files", "-z", "--others", "--exclude-standard"
    )
    found = _toolchains(git.cwd, files, git.env.get("PATH", ""))
    checks = _named(given)
    for toolchain in () if given else found:
        checks |= {
            f"{toolchain.name}-{name}" if name in checks else name: check
            for name, check in toolchain.checks.items()
        }
    used = [
        toolchain
        for toolchain in found
        if toolchain.used_by
        and any(re.search(toolchain.used_by, check.run) for check in checks.values())
    ]
    setup = " && ".join(toolchain.setup for toolchain in used if toolchain.setup)
    keep = tuple(dict.fromkeys(path for toolchain in used for path in toolchain.keep))
    return Proposal(
        checks,
        WorkspaceSettings(setup, keep),
        [toolchain.complaint for toolchain in found if toolchain.complaint],
    )


def _named(commands: Sequence[str]) -> dict[str, Check]:
    checks: dict[str, Check] = {}
    for number, command in enumerate(commands, 1):
        name = kind[0] if (kind := _KINDS.search(command)) else "check"
        checks[f"{name}-{number}" if name in checks else name] = Check(command)
    return checks


def _toolchains(root: Path, files: list[str], search_path: str) -> list[Toolchain]:
    """The root's toolchains, then those that only a folder just below it uses."""
    top = Project(root, set(files), search_path)
    found = list(_languages(top))
    covered = {toolchain.name for toolchain in found if toolchain.checks}
    folders: dict[str, set[str]] = {}
    for folder, _, name in (file.partition("/") for file in files if "/" in file):
        folders.setdefault(folder, set()).add(name)
    for folder, names in sorted(folders.items()):
        if not _NOT_PROJECTS.fullmatch(folder) and folder.isprintable():
            below = _languages(Project(root / folder, names, search_path))
            found += [
                _within(folder, toolchain)
                for toolchain in below
                if (toolchain.checks or toolchain.complaint) and toolchain.name not in covered
            ]
    if make := toolchains.make(top):
        taken = {name for toolchain in found for name in toolchain.checks}
        taken |= {"build"} if taken else set()
        found.append(
            replace(
                make,
                checks={name: check for name, check in make.checks.items() if name not in taken},
            )
        )
    return found


def _languages(project: Project) -> Iterator[Toolchain]:
    return filter(
        None,
        (
            detect(project)
            for detect in (python.toolchain, toolchains.node, toolchains.rust, toolchains.go)
        ),
    )


def _within(folder: str, toolchain: Toolchain) -> Toolchain:
    enter = f"cd {shlex.quote(f'./{folder}' if folder.startswith('-') else folder)} && "
    checks = {
        f"{folder}-{name}": replace(check, run=enter + check.run)
        for name, check in toolchain.checks.items()
    }
    return replace(
        toolchain, checks=checks, setup=toolchain.setup and f"({enter}{toolchain.setup})"
    )
