"""The steps from a request to a commit: `todo`, `plan` and `implement`."""

from msgspec.structs import replace

from gatepost.core.agent import Report
from gatepost.core.error import Exit, GatepostError
from gatepost.core.goals.goal import Goal, Step
from gatepost.core.goals.history import Entered, Noted
from gatepost.core.stop import Stop
from gatepost.core.text import listed
from gatepost.landing import roles
from gatepost.landing.author.writing import Writing
from gatepost.landing.context import LandingContext, retry_command
from gatepost.landing.goals import clearing, steps


def work_on(context: LandingContext, goal: Goal, tip: str, stop: Stop) -> None:
    """Do the goal's present step, and enter the next."""
    if context.policy.binding("implementer") is None:
        message = (
            f"No agent is bound to write {goal.id}. Set [roles.implementer] or [roles.default] "
            "in gatepost.toml."
        )
        raise GatepostError("no-implementer", message, retry_command(goal), Exit.USAGE)
    if goal.context is None:
        documents = context.context_at(tip)
        goal = context.goals.change(goal, lambda current: replace(current, context=documents))
    match goal.step:
        case Step.TODO:
            _advance(context, goal, Step.PLAN)
        case Step.PLAN:
            _advance(context, goal, Step.IMPLEMENT, plan=_plan(context, goal, tip, stop))
        case _:
            roles.require_unpaused(context, goal, "implementer")
            roles.require_unpaused(context, goal, "tester")
            source, handoff = Writing(context, goal, tip, stop).write()
            context.fleet.share(context, goal, source)
            products = {"source": source, "candidate": None, "handoff": handoff, "authored": True}
            _advance(context, goal, Step.QUALITY, draft=None, **products)


def _advance(context: LandingContext, goal: Goal, step: Step, **products: object) -> None:
    context.goals.change(
        goal, lambda current: steps.enter(replace(current, **products), step), Entered(step)
    )


def _plan(context: LandingContext, goal: Goal, tip: str, stop: Stop) -> str:
    """Return the plan: the planner's draft, revised once if the critic finds fault with it."""
    if context.policy.binding("planner") is None:
        text = "No planner is bound, so the implementer works from the request alone."
        context.goals.record(goal, Noted(text))
        return ""
    roles.require_unpaused(context, goal, "planner")
    roles.require_unpaused(context, goal, "critic")
    checkout = context.checkout_of(goal)
    with clearing.refilling(context, goal, checkout):
        checkout.reset(tip)
    went_wrong = roles.what_went_wrong(context, goal)

    def ask(role: str, **facts: object) -> Report:
        report = roles.report(context, goal, role, checkout.path, stop, went_wrong | facts)
        changed = [*checkout.altered(tip), *checkout.untracked(ignored=False)]
        if changed:
            message = f"The {role} changed {listed(changed)}, and planning may change no file."
            raise GatepostError("plan-changed-files", message, retry_command(goal))
        return report

    draft = ask("planner").notes
    if context.policy.binding("critic") is None:
        text = "No critic is bound, so the plan stands as it was drafted."
        context.goals.record(goal, Noted(text))
        return draft
    critique = ask("critic", draft=draft)
    if critique.verdict == "pass" or not critique.notes:
        return draft
    return ask("planner", draft=draft, critique=critique.notes).notes
