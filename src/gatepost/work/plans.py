"""Presenting a plan to the person, with a cold review beside it."""

from pathlib import Path

from msgspec.structs import replace

from gatepost import secrets
from gatepost.config import Policy
from gatepost.core.agent import AgentFailed, Agents, Brief, PersonNeeded, Report
from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.core.stop import Stop
from gatepost.core.text import headline
from gatepost.work import drafts
from gatepost.work.depth import Depth
from gatepost.work.lifecycle import State
from gatepost.work.records import Review, Work
from gatepost.work.tasks import Tasks
from gatepost.work.workplace import Workplace

ROLE = "critic"
UNTITLED = "A planned change"


def offered(work: Work | None, text: str, file: Path | None) -> str:
    """The plan that a call presents: the one that it gives, or else the work's draft."""
    if text and file:
        raise GatepostError("usage", "Give the plan's text or its file, not both.", "gatepost work plan -h", Exit.USAGE)
    if found := drafts.read(file) if file else drafts.tidy(text) or (drafts.text_of(work) if work else ""):
        return found
    message = f"{file} is missing or empty." if file else "There is no draft yet. Give the plan's text, or its --file."
    raise GatepostError("no-plan", message, 'gatepost work plan "TEXT"', Exit.USAGE)


def planned_for(tasks: Tasks) -> Work | None:
    """The work that a plan would be for: this request's, or one that is still waiting for a plan."""
    work = tasks.pointed()
    if work is None or work.state is not State.ACTIVE:
        return None
    waiting = work.depth is Depth.PLANNED and not drafts.is_accepted(work)
    return work if waiting or tasks.seat.is_bound or not tasks.actor.session else None


def _planned(tasks: Tasks, title: str) -> Work:
    """Planning that comes before any work opens it."""
    work = planned_for(tasks)
    return tasks.carry_on(work.id, Depth.PLANNED) if work else tasks.open(title, Depth.PLANNED)


def draft(tasks: Tasks, text: str, file: Path | None) -> Work:
    title = headline(secrets.redact(text.lstrip("# \t\n"))) or UNTITLED
    work = _planned(tasks, title)
    with tasks.books.database.transaction():
        work = tasks.books.current(work)
        work = replace(work, title=title) if work.title == UNTITLED else work
        return drafts.drafted(tasks.place(work), work, text, file, tasks.actor.name)


def accept(tasks: Tasks, work: Work, text: str) -> Work:
    """`text` is what the person was shown. If the draft has been edited since, the acceptance does not cover it."""
    with tasks.settled(work) as (place, work, now):
        return drafts.accepted(place, work, text, now)


def reopen(tasks: Tasks) -> Work:
    """Going back to planning gives up the plan that was accepted."""
    work = _planned(tasks, UNTITLED)
    with tasks.books.database.transaction():
        work = tasks.books.current(work)
        plan = replace(work.plan, acceptance=None) if work.plan else None
        return tasks.books.save(replace(work, plan=plan), tasks.actor.name, "began planning")


def awaits_review(policy: Policy, work: Work | None, text: str) -> bool:
    binding = policy.binding(ROLE)
    return binding is not None and not binding.person and drafts.review_of(work, text) is None


def review(place: Workplace, work: Work, agents: Agents, stop: Stop) -> None:
    """A reviewer that fails holds nothing up: the person is told so, and decides."""
    text = drafts.text_of(work)
    brief = Brief(
        role=ROLE,
        instructions=Path(__file__).with_name("review.md").read_text("utf-8"),
        facts={"purpose": work.title, "plan": secrets.redact(text)},
        cwd=place.clone.root,
    )
    try:
        answer = agents.run(brief, Report, stop)
        read = Review(digest(text), answer.by, answer.value.notes, answer.value.verdict or "")
    except (AgentFailed, PersonNeeded) as failure:
        read = Review(digest(text), "nobody", f"The reviewer gave no answer. {failure}".rstrip())
    with place.books.database.transaction():
        work = place.books.current(work)
        if work.plan and not work.finished:
            place.books.save(replace(work, plan=replace(work.plan, review=read)), read.by, "reviewed the plan")
