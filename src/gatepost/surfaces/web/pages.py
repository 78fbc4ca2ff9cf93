"""The console's pages.

Each is a template and what some operations return; its controls call the API.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from gatepost.actions.switches import Switches
from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.core.data import PACKAGE
from gatepost.core.error import Exit, GatepostError
from gatepost.core.goals.history import Judged
from gatepost.inbox.gathering import due
from gatepost.surfaces import calls
from gatepost.surfaces.web import forms, plots, replies
from gatepost.surfaces.web.site import Site
from gatepost.surfaces.web.templating import render
from gatepost.system.diagnosis import diagnose

Context = Mapping[str, Any]

_LISTED = 50


class _Visit:
    """One request for a page."""

    def __init__(self, app: App, request: Request) -> None:
        self.app = app
        self.named = request.path_params.get("name", "")
        self.query = {key: value for key, value in request.query_params.items() if value}

    def call(self, name: str, *from_query: str, **given: object) -> Any:
        """Call an operation with the `given` arguments, and those of `from_query` that the address
        has.
        """
        operation = calls.offered()[name]
        given |= {key: self.query[key] for key in from_query if key in self.query}
        return operation.call(self.app, calls.arguments_for(operation, given, strict=False))


def _inbox(visit: _Visit) -> Context:
    return {"inbox": visit.call("inbox", "limit")}


def _board(visit: _Visit) -> Context:
    return {"board": visit.call("board", limit=6)}


def _goals(visit: _Visit) -> Context:
    steps = visit.query.get("step", "").split()
    return {
        "listing": visit.call("goal list", "before", step=steps, limit=_LISTED + 1),
        "listed": _LISTED,
    }


def _goal(visit: _Visit) -> Context:
    story = visit.call("goal show", id=visit.named)
    candidate = story.goal.candidate
    facts = (entry.fact for entry in reversed(story.history))
    judged = next(
        (
            fact
            for fact in facts
            if isinstance(fact, Judged) and candidate and fact.commit == candidate.commit
        ),
        None,
    )
    try:
        diff = visit.call("diff", id=story.id)
        missing = None
    except GatepostError as error:
        diff = None
        missing = error.problem
    return {
        "story": story,
        "due": due(goals(visit.app), story.goal),
        "judged": judged,
        "diff": diff,
        "missing": missing,
        "output": visit.call("output", id=story.id),
    }


def _sessions(visit: _Visit) -> Context:
    return {"sessions": visit.call("sessions", "ended")}


def _session(visit: _Visit) -> Context:
    return {
        "detail": visit.call("sessions show", id=visit.named),
        "activity": visit.call("session follow", id=visit.named),
    }


def _decisions(visit: _Visit) -> Context:
    return {"found": visit.call("verdicts search", "words", "ruling", "session", "before")}


def _audit(visit: _Visit) -> Context:
    """Audit only on the page's second request, since that takes as long as the history is."""
    return {
        "audit": visit.call("audit", "range", offline=True) if "verify" in visit.query else None
    }


def _trends(visit: _Visit) -> Context:
    return {"trends": visit.call("trends", "days"), "plots": plots.of}


def _nodes(visit: _Visit) -> Context:
    return {"nodes": visit.call("nodes")}


def _commands(_: _Visit) -> Context:
    return {"operations": list(calls.offered().values())}


def _command(visit: _Visit) -> Context:
    if not (operation := calls.offered().get(visit.named.replace("/", " "))):
        raise GatepostError(
            "no-such-command", f"There is no command {visit.named}", "gatepost --help", Exit.USAGE
        )
    return {"operation": operation, "fields": forms.fields(operation, visit.query)}


PAGES: dict[str, tuple[str, Callable[[_Visit], Context]]] = {
    "/": ("inbox", _inbox),
    "/board": ("board", _board),
    "/goals": ("goals", _goals),
    "/goals/{name}": ("goal", _goal),
    "/sessions": ("sessions", _sessions),
    "/sessions/{name:path}": ("session", _session),
    "/decisions": ("decisions", _decisions),
    "/audit": ("audit", _audit),
    "/trends": ("trends", _trends),
    "/nodes": ("nodes", _nodes),
    "/commands": ("commands", _commands),
    "/commands/{name:path}": ("command", _command),
    "/count": ("count", lambda _: {}),
}


def routes(site: Site) -> list[BaseRoute]:
    static = Mount("/static", StaticFiles(directory=PACKAGE / "surfaces/web/static"))
    return [*(Route(path, partial(_show, site, *page)) for path, page in PAGES.items()), static]


def _show(
    site: Site, template: str, gather: Callable[[_Visit], Context], request: Request
) -> Response:
    visit = _Visit(site.app(), request)
    frame = {
        "page": template,
        "query": visit.query,
        "place": site.cwd.name,
        "home": visit.app.places.home,
        "needs": 0,
    }
    try:
        context = gather(visit)
        return HTMLResponse(render(template, {**frame, **_frame(visit, context), **context}))
    except Exception as error:
        problem, exit = diagnose(error)
        with suppress(GatepostError, OSError):
            frame |= _frame(visit, {})
        return HTMLResponse(
            render("problem", {**frame, "problem": problem}), replies.status_of(problem, exit)
        )


def _frame(visit: _Visit, context: Context) -> dict[str, object]:
    """Return what the frame around every page shows."""
    inbox = context.get("inbox") or visit.call("inbox", limit=1)
    clone = visit.app.initialised_clone
    return {
        "needs": inbox.total,
        "governed": clone is not None,
        "enforcement": Switches(visit.app.places).enforcement,
        **({"place": clone.root.name, "target": clone.target} if clone else {}),
    }
