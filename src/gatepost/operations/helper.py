"""Follow, answer and stop helpers; and, for a helper, speak to its parent."""

from typing import Annotated

from gatepost.app import App
from gatepost.app import staffing as wiring
from gatepost.operations import Who, operation
from gatepost.work.staffing import dispatch
from gatepost.work.staffing.line import Line
from gatepost.work.staffing.reports import Heard, Report, Reports, report

Which = Annotated[str, "The helper's id."]
_LISTED = 20


@operation("helper", Who.ANYONE, tool="helper_list")
def list_(app: App) -> Reports:
    """List your latest helpers. Their results are in their reports."""
    with wiring.roll(app) as roll:
        parent = wiring.parent(app, roll)
        if app.caller.operator:
            found = roll.helpers.find(_LISTED, checkout=parent.checkout)
        else:
            found = list(filter(parent.has, roll.helpers.find(_LISTED, session=parent.session)))
        return Reports(tuple(report(roll.current(it)).brief for it in sorted(found, key=lambda it: it.started)))


@operation("helper report", Who.ANYONE, tool="helper_report")
def fetch(
    app: App, id: Which, *, wait: Annotated[bool, "Wait until it ends or has a question for you."] = False
) -> Report:
    """Fetch a helper's report: its result and files, or else its progress or question."""
    if relayed := wiring.relayed(app, "helper_report", Report, id=id, wait=wait):
        return relayed
    with wiring.roll(app) as roll:
        line = Line(roll, wiring.child(app, roll, id), app.env)
        helper = line.until(lambda it: bool(it.question and not it.answer), wiring.patience(app) if wait else 0)
        if not app.caller.operator:
            roll.collect(helper.session, helper.parent, about=helper.id)
        return report(dispatch.gather(roll, wiring.grounds(app), helper) if helper.ended else helper)


@operation("helper answer", Who.ANYONE, tool="helper_answer")
def answer(app: App, id: Which, text: Annotated[str, "The answer."]) -> Report:
    """Answer the question of a helper that you started."""
    if relayed := wiring.relayed(app, "helper_answer", Report, id=id, text=text):
        return relayed
    with wiring.roll(app) as roll:
        return report(Line(roll, wiring.child(app, roll, id), app.env).answer(text))


@operation("helper stop", Who.ANYONE, tool="helper_stop")
def stop(app: App, id: Which) -> Report:
    """Stop a helper and free its checkout. What it has changed is kept."""
    if relayed := wiring.relayed(app, "helper_stop", Report, id=id):
        return relayed
    with wiring.roll(app) as roll:
        helper = roll.stop(wiring.child(app, roll, id))
        return report(Line(roll, helper, app.env).until(lambda _: False, wiring.patience(app))).brief


@operation("helper accept", Who.ANYONE, tool="helper_accept")
def accept(app: App, id: Which) -> Report:
    """Bring the changes from a helper's worktree into the checkout, uncommitted and unverified."""
    with wiring.roll(app) as roll:
        grounds, helper = wiring.grounds(app), wiring.child(app, roll, id)
        helper = dispatch.gather(roll, grounds, helper) if helper.ended else helper
        return report(dispatch.accept(roll, grounds, helper)).brief


@operation("helper progress", Who.ANYONE, tool="helper_progress")
def progress(app: App, text: Annotated[str, "How far you are."]) -> Heard:
    """Only for a helper: tell the parent that started you how far you are."""
    if relayed := wiring.relayed(app, "helper_progress", Heard, text=text):
        return relayed
    with wiring.own_line(app) as line:
        return line.progress(text)


@operation("helper ask", Who.ANYONE, tool="helper_ask")
def ask(app: App, question: Annotated[str, "What you need decided."]) -> Heard:
    """Only for a helper: put a question to the parent that started you, and wait for its answer."""
    if relayed := wiring.relayed(app, "helper_ask", Heard, question=question):
        return relayed
    with wiring.own_line(app) as line:
        return line.ask(question, wiring.patience(app))
