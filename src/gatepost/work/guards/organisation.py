"""The commit guards that an organisation's package brings as code."""

from importlib import import_module
from pathlib import Path

from gatepost.config.organisation import organisations
from gatepost.core.error import Problem
from gatepost.system import secrets


def organisation_problem(root: Path, commit: str) -> Problem | None:
    """Return the first objection of an organisation's guard. A guard that fails is one too."""
    for organisation in organisations():
        if not (organisation.folder / "guards.py").is_file():
            continue
        try:
            objection = import_module(f"{organisation.package}.guards").on_commit(root, commit)
        except Exception as error:
            message = (
                f"The commit guard of {organisation.name} failed, so it passes nothing: "
                f"{type(error).__name__}: {error}"
            )
            return Problem("guard-failed", secrets.redact(message), "gatepost doctor")
        if objection:
            message = f"{organisation.name}: {objection}"
            return Problem("organisation-guard", secrets.redact(message), "git commit")
    return None
