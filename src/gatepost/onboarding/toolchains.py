"""Proposals for Node, Rust, Go, Make and CMake."""

import re

import msgspec
from msgspec import Struct

from gatepost.config.checks import Check
from gatepost.onboarding.project import Project, Toolchain
from gatepost.shell.knowledge.names import MAKEFILES
from gatepost.shell.limits import Unreadable
from gatepost.shell.taskfiles.make_syntax import targets_in
from gatepost.shell.taskfiles.package import scripts_in

# The names that projects give to their checks, and whether each is slow.
_TASKS = {
    "test": False,
    "lint": False,
    "typecheck": False,
    "type-check": False,
    **dict.fromkeys(
        ("e2e", "test:e2e", "test-e2e", "integration", "test:integration", "test-integration"), True
    ),
}
_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    ".yarnrc.yml": "yarn install --immutable",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
# npm's placeholder, and scripts that never end or that rewrite the files under test.
_UNFIT = re.compile(r"no test specified|--watch(All)?(?![=\w])|--fix\b|--write\b")
_CMAKE_COMMENT = re.compile(r"#.*")
_CMAKE_ENABLES_TESTS = re.compile(r"\benable_testing\s*\(|\binclude\s*\(\s*CTest\b", re.IGNORECASE)
_CMAKE_ADDS_TEST = re.compile(r"(add_tests?|_discover_tests)\s*\(", re.IGNORECASE)
# A variable that decides whether the tests are built, such as `if(FOO_BUILD_TESTS)`.
_CMAKE_TEST_SWITCH = re.compile(r"\b(?i:if)\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE)_TEST(?:S|ING)?)\s*\)")


class _Package(Struct, rename="camel"):
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}


def _tasks(runner: str, defined: set[str]) -> dict[str, Check]:
    return {
        re.sub(r"test[:-]", "", name): Check(f"{runner} {name}", at=("land",))
        if slow
        else Check(f"{runner} {name}")
        for name, slow in _TASKS.items()
        if name in defined
    }


def node(project: Project) -> Toolchain | None:
    if "package.json" not in project.files:
        return None
    try:
        manifest = project.read("package.json")
        scripts = scripts_in(manifest)
        package = msgspec.json.decode(manifest, type=_Package)
    except (Unreadable, msgspec.DecodeError) as error:
        return Toolchain(
            "node",
            {},
            complaint=f"No check is proposed from {project.path / 'package.json'}: {error}",
        )
    unlocked = (
        "npm install --no-package-lock" if package.dependencies or package.dev_dependencies else ""
    )
    setup = next(
        (install for lock, install in _INSTALLS.items() if lock in project.files), unlocked
    )
    manager = setup.partition(" ")[0] or "npm"
    checks = _tasks(
        f"{manager} run",
        {name for name, script in scripts.items() if not _UNFIT.search(script)},
    )
    if "test" in checks and manager != "bun":  # `bun test` is bun's own runner
        checks["test"] = Check(f"{manager} test")
    if not checks and "build" in scripts:
        checks["build"] = Check(f"{manager} run build")
    used_by = r"\b(np[mx]|pnpm|yarn|bunx?|node|node_modules|make|just)\b"
    return Toolchain("node", checks, setup, ("node_modules",) if setup else (), used_by)


def rust(project: Project) -> Toolchain | None:
    if not (manifest := project.read("Cargo.toml")):
        return None
    options = " --workspace" * ("[workspace" in manifest) + " --locked" * (
        "Cargo.lock" in project.files
    )
    return Toolchain(
        "rust",
        {"test": Check(f"cargo test{options}")},
        keep=("target",),
        used_by=r"\b(cargo|make|just)\b",
    )


def go(project: Project) -> Toolchain | None:
    checks = {"test": Check("go test ./..."), "vet": Check("go vet ./...")}
    return Toolchain("go", checks) if "go.mod" in project.files else None


def make(project: Project) -> Toolchain | None:
    makefile = next(filter(None, map(project.read, MAKEFILES.words)), "")
    targets = targets_in(makefile)
    # A makefile declares no dependencies, so its linters are often not installed.
    checks = _tasks("make", targets - {"lint", "typecheck", "type-check"})
    for name, target in (
        ("test", "tests"),
        ("test", "check"),
        ("build", "build"),
        ("build", "all"),
    ):
        if target in targets and not {"test", "build"} & checks.keys():
            checks[name] = Check(f"make {target}")
    return Toolchain("make", checks) if checks else None


def cmake(project: Project) -> Toolchain | None:
    """Propose a build, followed by CTest if the project registers tests.

    The build folder is not kept, since its cache would override an option that a candidate changes.
    """
    top = _cmake_code(project, "CMakeLists.txt")
    if not top:
        return None
    switches = sorted(set(_CMAKE_TEST_SWITCH.findall(top)))
    options = "".join(f" -D{switch}=ON" for switch in switches)
    build = f"cmake -B build{options} && cmake --build build"
    scripts = (name for name in project.files if name.endswith(("CMakeLists.txt", ".cmake")))
    adds_tests = any(_CMAKE_ADDS_TEST.search(_cmake_code(project, name)) for name in scripts)
    if adds_tests and _CMAKE_ENABLES_TESTS.search(top):
        test = "ctest --test-dir build --output-on-failure --no-tests=error"
        return Toolchain("cmake", {"test": Check(f"{build} && {test}")})
    return Toolchain("cmake", {"build": Check(build)})


def _cmake_code(project: Project, name: str) -> str:
    return _CMAKE_COMMENT.sub("", project.read(name))
