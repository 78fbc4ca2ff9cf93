"""All that `doctor` looks at."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from gatepost.actions.switches import Enforcement
from gatepost.app import App, agents, attest, context, guards, memory, sandbox, storage, work
from gatepost.app.session import gate_status
from gatepost.core.error import GatepostError
from gatepost.core.finding import Finding, Health
from gatepost.hosts import daemon
from gatepost.hosts.host import Host
from gatepost.hosts.install import checkup
from gatepost.hosts.install.installation import SettingsChange, editing, installed
from gatepost.hosts.registry import HOSTS
from gatepost.system.diagnosis import diagnose

Source = Callable[[App], Iterable[Finding]]


def examine(app: App) -> tuple[Finding, ...]:
    machine: dict[str, Source] = {
        "storage": storage.own_findings,
        "daemon": _daemon,
        "action gate": _action_gate,
    }
    hosts: dict[str, Source] = {name: partial(_host, host) for name, host in HOSTS.items()}
    project: dict[str, Source] = {
        "policy": _policy,
        "ledger": storage.clone_findings,
        "guards": guards.findings,
        "work": work.findings,
        "signing key": attest.findings,
        "roles": agents.findings,
        "sandbox": sandbox.findings,
        "context": context.findings,
        "memory": memory.findings,
    }
    ask = partial(_ask, app)
    with ThreadPoolExecutor() as threads:
        groups = [
            *map(ask, machine.items()),
            *threads.map(ask, hosts.items()),
            *map(ask, project.items()),
        ]
    said: dict[object, Finding] = {}
    for finding in chain.from_iterable(groups):
        # A broken policy stops every source that reads it, and is said once.
        said.setdefault(finding.message if finding.health is Health.FAULT else finding, finding)
    return tuple(said.values())


def repair_hosts(app: App) -> tuple[SettingsChange, ...]:
    changes: list[SettingsChange] = []
    with editing(app.places) as edit:
        for host in (it for it in HOSTS.values() if installed(it, app.env)):
            changes += edit.install(host, app.env)
            changes += [
                SettingsChange.of(it)
                for it in host.switches(app.env, checkup.project_at(app.cwd))
                if edit.put(it)
            ]
    return tuple(changes)


def _ask(app: App, entry: tuple[str, Source]) -> list[Finding]:
    subject, source = entry
    try:
        return list(source(app))
    except (GatepostError, OSError) as error:
        problem, _ = diagnose(error)
    return [
        Finding(
            subject,
            Health.FAULT,
            problem.message,
            "" if problem.next == "gatepost doctor" else problem.next,
        )
    ]


def _daemon(app: App) -> Iterator[Finding]:
    yield Finding("daemon", Health.OK, f"It answers, as process {daemon.start(app.env).pid}")


def _action_gate(app: App) -> Iterator[Finding]:
    if not any(installed(host, app.env) for host in HOSTS.values()):
        yield Finding(
            "action gate", Health.WARNING, "It is installed in no host.", "gatepost install"
        )
    if (gate := gate_status(app)).off_until:
        yield Finding(
            "action gate", Health.WARNING, "It is switched off for now.", "gatepost off 0"
        )
    elif gate.enforcement is Enforcement.OBSERVING:
        yield Finding(
            "action gate",
            Health.WARNING,
            "It only observes, and stops nothing.",
            "gatepost install",
        )


def _host(host: Host, app: App) -> Iterator[Finding]:
    return checkup.examine(host, app.env, checkup.project_at(app.cwd))


def _policy(app: App) -> Iterator[Finding]:
    _ = app.policy
    where = (
        "this repository's and your own"
        if app.initialised_clone
        else "your own; `gatepost init` has not run here"
    )
    yield Finding("policy", Health.OK, f"The settings are valid ({where}).")
