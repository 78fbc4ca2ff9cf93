"""All that `doctor` looks at."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from gatepost.actions.switches import Enforcement
from gatepost.agents.doctor import try_bindings
from gatepost.app import App, memory
from gatepost.app.agents import agents
from gatepost.app.context import sources
from gatepost.app.sandbox import sandbox
from gatepost.app.work import is_on
from gatepost.confinement.findings import confinement_findings
from gatepost.context.findings import context_findings, memory_findings
from gatepost.core.error import GatepostError
from gatepost.core.finding import Finding, Health
from gatepost.hosts import daemon
from gatepost.hosts.host import Host
from gatepost.hosts.install import checkup
from gatepost.hosts.install.installation import SettingsChange, editing, installed
from gatepost.hosts.registry import HOSTS
from gatepost.landing.attest.findings import key_findings
from gatepost.operations.setup import storage
from gatepost.session.lookup import gate_status
from gatepost.system.diagnosis import diagnose
from gatepost.work.findings import hook_findings
from gatepost.work.guards.findings import guard_findings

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
        "guards": _guards,
        "work": _work_gate,
        "signing key": _signing_key,
        "roles": role_findings,
        "sandbox": _confinement,
        "context": _context,
        "memory": _memory,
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
        for host in (host for host in HOSTS.values() if installed(host, app.env)):
            changes += edit.install(host, app.env)
            changes += [
                SettingsChange.of(switch)
                for switch in host.switches(app.env, checkup.project_at(app.cwd))
                if edit.put(switch)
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
    if (gate := gate_status(app.places, app.cwd)).off_until:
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


def _guards(app: App) -> Iterator[Finding]:
    if is_on(app):
        yield from guard_findings(app.clone)


def _work_gate(app: App) -> Iterator[Finding]:
    if is_on(app):
        yield from hook_findings(app.clone)


def _signing_key(app: App) -> Iterator[Finding]:
    if app.initialised_clone:
        yield from key_findings(app.clone)


def role_findings(app: App) -> list[Finding]:
    directory = app.clone.root if app.initialised_clone else app.cwd
    return try_bindings(agents(app, app.policy), directory)


def _confinement(app: App) -> Iterator[Finding]:
    if app.initialised_clone:
        yield from confinement_findings(partial(sandbox, app), app.policy, app.places, app.env)


def _context(app: App) -> Iterator[Finding]:
    return context_findings(sources(app))


def _memory(app: App) -> Iterator[Finding]:
    with memory.store(app) as memories:
        yield from memory_findings(memories)
