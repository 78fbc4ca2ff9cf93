"""Reports the tests of pytest and unittest, and runs only the chosen ones. PYTEST_DONT_REWRITE

Every Python of a check calls `start` from its `sitecustomize`. The first to run tests reports.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import time
from contextlib import suppress
from typing import Any

from . import launcher

_LONGEST_MESSAGE = 30_000
_write = os.write  # a test may replace these two
_clock = time.perf_counter


def start() -> None:
    """Wait for a runner to be imported, and run the `sitecustomize` that ours hides."""
    sys.path[:] = [entry for entry in sys.path if entry != launcher.FOLDER]
    ours = sys.modules.pop("sitecustomize")
    with suppress(ImportError):
        importlib.import_module("sitecustomize")
    sys.modules.setdefault("sitecustomize", ours)
    if launcher.VARIABLE not in os.environ:
        return
    runners = launcher.read_plan()["runners"]
    if "pytest" in runners:
        sys.meta_path.insert(0, _PytestWatcher())
    if "unittest" in runners:
        _follow_unittest()


class _Report:
    """The report of this process. A failure is written at once, in case the run is cut off."""

    def __init__(self, runner: str) -> None:
        self._file = os.open(launcher.claim(runner), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self._process = os.getpid()
        self._events: dict[tuple[str, str], dict[str, Any]] = {}
        plan = launcher.read_plan()
        self._root = plan["root"]
        self.selection = plan["selection"]
        self._files = set(self.selection["files"]) if self.selection else set()
        self._tests = set(self.selection["tests"]) if self.selection else set()

    def wants(self, file: str, name: str) -> bool:
        if file not in self._files:
            return False
        return not self._tests or f"{os.path.relpath(file, self._root)}::{name}" in self._tests

    def begin(self, file: str, name: str) -> None:
        """Forget a test's earlier attempt."""
        self._events.pop((file, name), None)

    def add(self, file: str, name: str, outcome: str, message: str = "", took: float = 0) -> None:
        """Add the outcome of one part of a test. A failure of any part stands."""
        event = self._events.setdefault((file, name), {"file": file, "name": name, "seconds": 0})
        event["seconds"] += took
        if not outcome or event.get("outcome") == "failed":
            return
        event["outcome"] = outcome
        if outcome == "failed":
            event["message"] = message[:_LONGEST_MESSAGE]
            self._write([event])

    def finish(self, *, whole: bool) -> None:
        events = [event for event in self._events.values() if "outcome" in event]
        self._write([*events, {"end": whole}])

    def _write(self, events: list[dict[str, Any]]) -> None:
        if os.getpid() != self._process:  # a test has forked
            return
        text = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
        data = text.encode(errors="replace")
        while data:
            data = data[_write(self._file, data) :]


# pytest


class _PytestWatcher:
    """An import hook that finds nothing. When pytest is imported, it names this module a plugin."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest.config" and launcher.VARIABLE in os.environ:
            _set_plugins([*_other_plugins(), __name__])


def _other_plugins() -> list[str]:
    names = os.environ.get("PYTEST_PLUGINS", "").split(",")
    return [name for name in names if name and name != __name__]


def _set_plugins(names: list[str]) -> None:
    os.environ.pop("PYTEST_PLUGINS", None)
    if names:
        os.environ["PYTEST_PLUGINS"] = ",".join(names)


def pytest_addoption(pluginmanager: Any) -> None:
    """Start the report. Pytest calls this before it loads any of the project's code."""
    _set_plugins(_other_plugins())
    if launcher.VARIABLE in os.environ:
        pluginmanager.register(_PytestPlugin(_Report("pytest")))


class _PytestPlugin:
    """Follows one session of pytest."""

    def __init__(self, report: _Report) -> None:
        self._report = report
        self._root = ""
        self._interrupted = False

    def _place(self, node_id: str) -> tuple[str, str]:
        file, _, name = node_id.partition("::")
        return os.path.join(self._root, file), name

    def pytest_configure(self, config: Any) -> None:
        self._root = str(getattr(config, "rootpath", None) or config.rootdir)  # new in pytest 6.1
        if not self._report.selection:
            return
        given = [os.path.abspath(argument.partition("::")[0]) for argument in config.args]
        starts = tuple(os.path.join(path, "") for path in given if os.path.exists(path))
        config.args = [
            file
            for file in self._report.selection["files"]
            if os.path.isfile(file) and os.path.join(file, "").startswith(starts or "/")
        ]
        config.option.continue_on_collection_errors = True
        config.option.maxfail = 0
        config.option.dist = "no"  # the workers of xdist would not know what is chosen

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self._report.selection:
            items[:] = [item for item in items if self._report.wants(*self._place(item.nodeid))]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            file, _ = self._place(report.nodeid)
            self._report.add(file, "", "failed", _pytest_message(report))

    def pytest_runtest_logreport(self, report: Any) -> None:
        place = self._place(report.nodeid)
        if report.when == "setup":
            self._report.begin(*place)
        outcome = message = ""
        if report.failed:
            outcome, message = "failed", _pytest_message(report)
        elif hasattr(report, "wasxfail"):
            outcome = "expected to fail"
        elif report.skipped:
            outcome = "skipped"
        elif report.passed and report.when == "call":
            outcome = "passed"
        self._report.add(*place, outcome, message, report.duration)

    def pytest_keyboard_interrupt(self) -> None:
        self._interrupted = True

    def pytest_sessionfinish(self, session: Any) -> None:
        self._report.finish(whole=not self._interrupted)
        if self._report.selection:
            session.exitstatus = 0  # so that the rest of the check's command runs


def _pytest_message(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return str(crash.message)
    lines = str(report.longrepr).splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return "\n".join(errors or lines)


# unittest


def _follow_unittest() -> None:
    """Wrap the outermost run of a suite, whichever runner and result class the project uses."""
    import unittest

    plain_run = unittest.TestSuite.run
    report: _Report | None = None
    running = False

    def run(suite: Any, result: Any, debug: bool = False) -> Any:
        nonlocal report, running
        if report is None and launcher.VARIABLE in os.environ:
            report = _Report("unittest")
        if running or report is None:
            return plain_run(suite, result, debug)
        if report.selection:
            _prune(suite, report)
            result.failfast = False
        _UnittestListener(report).listen_to(result)
        running = True
        try:
            plain_run(suite, result, debug)
        finally:
            running = False
        report.finish(whole=not result.shouldStop)
        return result

    unittest.TestSuite.run = run  # type: ignore[assignment]


def _prune(suite: Any, report: _Report) -> None:
    kept = []
    for test in suite:
        if hasattr(test, "_tests"):
            _prune(test, report)
            kept.append(test)
            continue
        file, name = _place_of(test)
        if not name or report.wants(file, name):
            kept.append(test)
    suite._tests = kept


def _place_of(test: Any) -> tuple[str, str]:
    """Return a test's file and name. What stands for a failed import or fixture has no name."""
    module = type(test).__module__
    if module == "unittest.loader":
        return _file_of(test.id().split(".", 3)[-1]), ""
    if module == "unittest.suite":  # its id is like "setUpClass (module.Class)"
        fixture, _, owner = test.id().rstrip(")").partition(" (")
        return _file_of(owner.rpartition(".")[0] if fixture.endswith("Class") else owner), ""
    if module == "doctest":
        return os.path.abspath(test._dt_test.filename or module), test.id()
    name = test.id()
    if name.startswith(f"{module}."):
        name = name[len(module) + 1 :].replace(".", "::", 1)
    return _file_of(module), name


def _file_of(module: str) -> str:
    file = getattr(sys.modules.get(module), "__file__", None)
    if file:
        return str(os.path.abspath(file))
    for folder in sys.path:
        path = os.path.abspath(os.path.join(folder, *module.split(".")) + ".py")
        if os.path.exists(path):
            return path
    return ""


class _UnittestListener:
    """Hears what a result object is told."""

    def __init__(self, report: _Report) -> None:
        self._report = report
        self._started = 0.0

    def listen_to(self, result: Any) -> None:
        listeners: dict[str, Any] = {
            "startTest": self._start,
            "stopTest": lambda test: self._add(test, "", took=_clock() - self._started),
            "addSuccess": lambda test: self._add(test, "passed"),
            "addSkip": self._skip,
            "addExpectedFailure": lambda test, error: self._add(test, "expected to fail"),
            "addUnexpectedSuccess": lambda test: self._add(test, "expected to fail"),
            "addFailure": self._fail,
            "addError": self._fail,
            "addSubTest": lambda test, subtest, error: self._fail(test, error),
        }
        for name, listener in listeners.items():
            if hasattr(result, name):
                setattr(result, name, _preceded_by(listener, getattr(result, name)))

    def _add(self, test: Any, outcome: str, message: str = "", took: float = 0) -> None:
        self._report.add(*_place_of(test), outcome, message, took)

    def _start(self, test: Any) -> None:
        self._report.begin(*_place_of(test))
        self._started = _clock()

    def _skip(self, test: Any, reason: str) -> None:
        self._add(getattr(test, "test_case", test), "skipped")  # a subtest has a `test_case`

    def _fail(self, test: Any, error: Any) -> None:
        import traceback

        if error:
            self._add(test, "failed", "".join(traceback.format_exception_only(*error[:2])))


def _preceded_by(listener: Any, method: Any) -> Any:
    def both(*arguments: Any, **named: Any) -> Any:
        listener(*arguments, *named.values())
        return method(*arguments, **named)

    return both
