"""The commit guards that an organisation's package brings as code."""

from importlib import import_module
from pathlib import Path

from gatepost.config.organisation import organisations
from gatepost.core.error import Problem
from gatepost.system import secrets


def organisation_problem(root: Path, commit: str) -> Problem | None:
    for it in (it for it in organisations() if (it.folder / "guards.py").is_file()):
        try:
            objection = import_module(f"{it.package}.guards").on_commit(root, commit)
        except Exception as error:
            message = (
                f"The commit guard of {it.name} failed, so it passes nothing: "
                f"{type(error).__name__}: {error}"
            )
            return Problem("guard-failed", secrets.redact(message), "gatepost doctor")
        if objection:
            return Problem(
                "organisation-guard", secrets.redact(f"{it.name}: {objection}"), "git commit"
            )
    return None
