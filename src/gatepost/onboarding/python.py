"""Proposals for a Python project."""

import re
import shlex
import tomllib
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatepost.config.checks import Check
from gatepost.onboarding.project import Project, Toolchain

_MARKERS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "Pipfile",
    "pytest.ini",
    "tox.ini",
)
_TEST_FILE = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test|tests?)\.py")
_FOR_TESTS = ("test", "tests", "testing", "dev")
_REQUIREMENTS = re.compile(
    r"(?:(?:dev|tests?)[-_])?requirements(?:[-_./](?:dev|tests?|base))?\.txt|tests/requirements\.txt"
)
_SLOW_FOLDERS = ("tests/e2e", "tests/integration", "tests/slow")
# Lock file: the set-up, and what runs a command in the environment that it makes.
_MANAGERS = {
    "uv.lock": ("uv sync --frozen", "uv run --frozen"),
    "poetry.lock": ("POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", "poetry run"),
    "pdm.lock": ("pdm sync", "pdm run"),
    "Pipfile.lock": ("PIPENV_VENV_IN_PROJECT=1 pipenv sync --dev", "pipenv run"),
}


class _Metadata(Struct, rename="kebab"):
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    dynamic: list[str] = []


class _Pyproject(Struct, rename="kebab"):
    project: _Metadata | None = None
    dependency_groups: dict[str, list[Any]] = {}
    tool: dict[str, Any] = {}


def toolchain(project: Project) -> Toolchain | None:
    """Return how a Python project is set up and checked, or None if this is none."""
    tests = sorted(
        name for name in project.files if _TEST_FILE.fullmatch(name) and name.isprintable()
    )
    plain = any(name.count("/") == 0 or name.startswith(("test/", "tests/")) for name in tests)
    if not (plain or any(name in project.files for name in _MARKERS)):
        return None
    try:
        manifest = msgspec.convert(tomllib.loads(project.read("pyproject.toml")), _Pyproject)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        complaint = (
            f"The proposal leaves out {project.path / 'pyproject.toml'}, which cannot be read: "
            f"{error}"
        )
        return replace(
            _toolchain(project, _Pyproject(), tests) or Toolchain("python", {}), complaint=complaint
        )
    return _toolchain(project, manifest, tests)


def _toolchain(project: Project, manifest: _Pyproject, tests: list[str]) -> Toolchain | None:
    for lock in _MANAGERS:
        if lock in project.files and project.has_program(_tool(lock)):
            return _managed(project, manifest, lock, tests)
    if not tests:
        return None
    return _bare(project, manifest, tests) or _in_venv(project, manifest)


def _tool(lock: str) -> str:
    return _MANAGERS[lock][1].split()[0]


def _managed(project: Project, manifest: _Pyproject, lock: str, tests: list[str]) -> Toolchain:
    setup, run = _MANAGERS[lock]
    locked = project.read(lock)
    if lock == "uv.lock":
        options = [f"--extra {name}" for name in _extras(manifest)]
        options += [f"--group {name}" for name in _groups(manifest) if name != "dev"]
        setup = " ".join([setup, *options])
        run = " ".join([run, *options])
    elif lock == "poetry.lock":
        setup += "".join(f" --extras {name}" for name in _extras(manifest))
    checks = {}
    if tests and '"pytest"' in locked:
        checks = _pytest(project, f"{run} python -m pytest -q")
    elif tests and lock == "uv.lock" and not _only_unittest(project, tests):
        checks = _pytest(project, f"{run} --with pytest python -m pytest -q")
    elif tests:
        checks = {"test": Check(_unittest(project, f"{run} python", tests))}
    if '"ruff"' in locked and ("ruff" in manifest.tool or "ruff.toml" in project.files):
        checks["lint"] = Check(f"{run} ruff check .")
    return Toolchain("python", checks, setup, (".venv",), rf"\b({_tool(lock)}|make|just)\b|\.venv")


def _bare(project: Project, manifest: _Pyproject, tests: list[str]) -> Toolchain | None:
    """Return checks that need no environment, for a project that depends on nothing."""
    if _has_dependencies(project, manifest):
        return None
    source = ""
    if any(name.startswith("src/") for name in project.files):
        source = "PYTHONPATH=src:$PYTHONPATH "
    if project.has_program("pytest"):
        source = source or "PYTHONPATH=.:$PYTHONPATH "
        return Toolchain("python", _pytest(project, f"{source}pytest -q"))
    if _only_unittest(project, tests):
        return Toolchain("python", {"test": Check(_unittest(project, f"{source}python3", tests))})
    return None


def _has_dependencies(project: Project, manifest: _Pyproject) -> bool:
    """Return whether a project may need anything but pytest."""
    if re.search("_require|Extension", project.read("setup.py") + project.read("setup.cfg")):
        return True
    if "poetry" in manifest.tool or "Pipfile" in project.files or _requirement_files(project):
        return True
    metadata = manifest.project or _Metadata()
    wanted = [*metadata.dependencies, *metadata.dynamic, *_test_requirements(manifest)]
    return any(not re.match(r"pytest($|[ <>=~])", requirement) for requirement in wanted)


def _in_venv(project: Project, manifest: _Pyproject) -> Toolchain:
    wanted = [word for name in _requirement_files(project) for word in ("-r", name)]
    if manifest.project or "poetry" in manifest.tool or "setup.py" in project.files:
        extras = (
            _extras(manifest)
            or re.findall(r"""["'](tests?|testing)["']\s*:""", project.read("setup.py"))[:1]
        )
        wanted += ["-e", f".[{extras[0]}]" if extras else "."]
    wanted += [requirement for name in _groups(manifest) for requirement in _group(manifest, name)]
    if "pytest" not in wanted:
        wanted.append("pytest")
    setup = f"python3 -m venv .venv && .venv/bin/pip install -q {shlex.join(wanted)}"
    checks = _pytest(project, ".venv/bin/python -m pytest -q")
    if not (project.path / ".venv/bin/pytest").exists():
        # Before a commit, checks run in the user's own checkout, which has no such environment.
        checks = {name: Check(check.run, at=("land",)) for name, check in checks.items()}
    return Toolchain("python", checks, setup, (".venv",), r"\.venv")


def _pytest(project: Project, command: str) -> dict[str, Check]:
    tests = [name for name in project.files if _TEST_FILE.fullmatch(name)]
    slow = [
        folder for folder in _SLOW_FOLDERS if any(name.startswith(f"{folder}/") for name in tests)
    ]
    if not slow or all(name.startswith(_SLOW_FOLDERS) for name in tests):
        return {"test": Check(command)}
    return {
        "test": Check(" ".join([command, *(f"--ignore {folder}" for folder in slow)])),
        "slow": Check(" ".join([command, *slow]), at=("land",)),
    }


def _only_unittest(project: Project, tests: list[str]) -> bool:
    return all(
        "unittest" in text and "pytest" not in text for text in map(project.read, tests[:20])
    )


def _unittest(project: Project, python: str, tests: list[str]) -> str:
    folder = tests[0].rpartition("/")[0]
    if folder and f"{folder}/__init__.py" not in project.files:
        return f"{python} -m unittest discover -s {shlex.quote(folder)}"
    return f"{python} -m unittest"


def _requirement_files(project: Project) -> list[str]:
    files = sorted(filter(_REQUIREMENTS.fullmatch, project.files))
    for_tests = any("test" in name for name in files)
    return [name for name in files if not (for_tests and "dev" in name)]


def _extras(manifest: _Pyproject) -> list[str]:
    """Return the extra that holds the tests' requirements, if there is one."""
    extras = (manifest.project or _Metadata()).optional_dependencies
    return [name for name in _FOR_TESTS if name in extras][:1]


def _groups(manifest: _Pyproject) -> list[str]:
    """Return the dependency group that holds the tests' requirements, if there is one."""
    return [name for name in _FOR_TESTS if name in manifest.dependency_groups][:1]


def _group(manifest: _Pyproject, name: str) -> list[str]:
    """Return a group's requirements, and those of the groups that it includes."""
    unread = dict(manifest.dependency_groups)
    names = [name]
    found = []
    for group in names:
        for entry in unread.pop(group, ()):
            if isinstance(entry, str):
                found.append(entry)
            elif isinstance(entry, dict):
                names.append(str(entry.get("include-group")))
    return found


def _test_requirements(manifest: _Pyproject) -> list[str]:
    extras = manifest.project.optional_dependencies if manifest.project else {}
    from_extras = (requirement for name in _extras(manifest) for requirement in extras[name])
    return [
        *from_extras,
        *(requirement for name in _groups(manifest) for requirement in _group(manifest, name)),
    ]
