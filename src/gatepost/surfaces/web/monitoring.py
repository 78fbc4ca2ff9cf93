"""Health, and figures for Prometheus."""

from collections.abc import Iterator, Mapping
from functools import partial

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import Step
from gatepost.ledger.clone import overview
from gatepost.ledger.user.asks import AskState
from gatepost.ledger.user.database import UserLedger
from gatepost.operations.fleet.nodes import nodes
from gatepost.surfaces.web.site import Site

HEALTH = "/healthz"
METRICS = "/metrics"
_EVERY_DAY = 2**31


def routes(site: Site) -> list[Route]:
    return [Route(HEALTH, partial(_health, site)), Route(METRICS, partial(_metrics, site))]


def _health(site: Site, _: Request) -> Response:
    """Say whether the ledgers open. It needs no token, so it gives no reason."""
    try:
        app = site.app()
        with UserLedger(app.places):
            if app.initialised_clone:
                goals(app).last_sequence()
    except (GatepostError, OSError):
        return JSONResponse({"status": "unavailable"}, 503)
    return JSONResponse({"status": "ok"})


def _metrics(site: Site, _: Request) -> Response:
    return Response("".join(_families(site.app())), media_type="text/plain; version=0.0.4")


def _families(app: App) -> Iterator[str]:
    yield from _of_the_action_gate(app)
    if app.initialised_clone:
        yield from _of_the_goals(app)
        yield from _of_the_fleet(app)


def _of_the_action_gate(app: App) -> Iterator[str]:
    with UserLedger(app.places) as user:
        asks = user.asks.in_state(AskState.OPEN)
        days = user.decisions.days(_EVERY_DAY)
    yield _family("asks_open", "Asks that wait for a person.", {"": len(asks)})
    rulings = {
        "allowed": sum(day.allowed for day in days),
        "asked": sum(day.asked for day in days),
        "denied": sum(day.denied for day in days),
    }
    yield _family("decisions_total", "Calls that the action gate decided.", rulings, "ruling")


def _of_the_goals(app: App) -> Iterator[str]:
    ledger = goals(app)
    counts = ledger.counts()
    steps = {step.value: counts.get(step, 0) for step in Step}
    waiting = overview.waiting(ledger.store)
    yield _family("goals", "Goals in each step.", steps, "step")
    yield _family("goals_waiting", "Goals that wait for a person.", {"": waiting})
    yield _family("events_total", "Entries in goals' history.", {"": ledger.last_sequence()})


def _of_the_fleet(app: App) -> Iterator[str]:
    fleet = nodes(app).nodes
    online = {node.name: int(node.online) for node in fleet}
    running = {node.name: node.running for node in fleet}
    capacity = {node.name: node.capacity for node in fleet}
    yield _family("node_online", "Whether a worker is online.", online, "node")
    yield _family("node_running", "Steps that a worker has.", running, "node")
    yield _family("node_capacity", "Steps that a worker can take.", capacity, "node")


def _family(name: str, help: str, samples: Mapping[str, int], label: str = "") -> str:
    """Return one metric in Prometheus's text format, with a sample for each value of `label`."""
    name = f"gatepost_{name}"
    lines = [
        f"# HELP {name} {help}",
        f"# TYPE {name} {'counter' if name.endswith('_total') else 'gauge'}",
    ]
    for key, value in samples.items():
        escaped = key.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
        lines.append(f'{name}{{{label}="{escaped}"}} {value}' if label else f"{name} {value}")
    return "\n".join(lines) + "\n"
