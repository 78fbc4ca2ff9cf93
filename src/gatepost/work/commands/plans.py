"""Presenting a plan to the person with a cold review, and the notes of a planned change."""

import os
import time
from pathlib import Path

from msgspec.structs import replace

from gatepost.config import Policy
from gatepost.core.agent import AgentFailed, Agents, Brief, PersonNeeded, Report
from gatepost.core.calls.gate import Question
from gatepost.core.data import load_text
from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.core.files import replace_file
from gatepost.core.stop import Stop
from gatepost.core.text import headline
from gatepost.system import secrets
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commands import transitions
from gatepost.work.commands.actor import Actor
from gatepost.work.state import drafts
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import Acceptance, Plan, PlanReview, Work

ROLE = "critic"
UNTITLED = "A planned change"
_LONGEST_NOTE = 4000


def file_at(cwd: Path, name: str) -> Path | None:
    return cwd / os.path.expanduser(name) if name else None


def offered(work: Work | None, text: str, file: Path | None) -> str:
    """Return the plan that a call presents: the one that it gives, or else the work's draft."""
    if text and file:
        message = "Give the plan's text or its file, not both."
        raise GatepostError("usage", message, "gatepost work plan -h", Exit.USAGE)
    if file:
        plan = drafts.read(file)
        message = f"{file} is missing or empty."
    else:
        plan = drafts.tidy(text)
        message = "There is no draft yet. Give the plan's text, or its --file."
        if work and not plan:
            plan = drafts.text_of(work)
    if not plan:
        raise GatepostError("no-plan", message, 'gatepost work plan "TEXT"', Exit.USAGE)
    return plan


def planned_for(actor: Actor) -> Work | None:
    """Return the work that a plan would be for: this request's, or one that still waits for a plan."""
    work = actor.current()
    if work is None or work.state is not WorkState.ACTIVE:
        return None
    waiting = work.depth is Depth.PLANNED and not drafts.is_accepted(work)
    return work if waiting or actor.record.is_bound or not actor.session else None


def _planned(actor: Actor, title: str) -> Work:
    """Make the actor's work a planned change, or open one if there is no work yet."""
    work = planned_for(actor)
    if work:
        return transitions.continue_work(actor, work.id, Depth.PLANNED)
    return transitions.open_work(actor, title, Depth.PLANNED)


def draft(actor: Actor, text: str, file: Path | None) -> Work:
    """Make a text the draft of the actor's plan, and return the work.

    The draft is the file that the text came from, so that an edit there voids its acceptance.
    Without such a file, the text is saved in one of ours.
    """
    title = headline(secrets.redact(text.lstrip("# \t\n"))) or UNTITLED
    work = _planned(actor, title)
    with actor.ledger.database.transaction():
        work = actor.ledger.current(work)
        if work.title == UNTITLED:
            work = replace(work, title=title)
        if file is None and text == drafts.text_of(work):
            return work
        if file is None or drafts.read(file) != text:
            file = actor.here.clone.state / "plans" / f"{work.id}.md"
            replace_file(file, f"{text}\n".encode())
        plan = replace(work.plan, draft=str(file)) if work.plan else Plan(str(file))
        return actor.ledger.save(replace(work, plan=plan), actor.name, "drafted a plan")


def accept(actor: Actor, work: Work, text: str) -> Work:
    """Record that the person accepted the text they were shown. A later edit is not covered."""
    with actor.settled(work) as (_, work, now):
        assert work.plan
        plan = replace(work.plan, acceptance=Acceptance(text, time.time()))
        return actor.ledger.save(
            replace(work, plan=plan, baseline=now), "person", f"accepted plan {digest(text)[:12]}"
        )


def reopen(actor: Actor) -> Work:
    """Go back to planning, which gives up the plan that was accepted."""
    work = _planned(actor, UNTITLED)
    with actor.ledger.database.transaction():
        work = actor.ledger.current(work)
        plan = replace(work.plan, acceptance=None) if work.plan else None
        return actor.ledger.save(replace(work, plan=plan), actor.name, "began planning")


def awaits_review(policy: Policy, work: Work | None, text: str) -> bool:
    binding = policy.binding(ROLE)
    return binding is not None and not binding.person and drafts.review_of(work, text) is None


def review(checkout: WorkCheckout, work: Work, agents: Agents, stop: Stop) -> None:
    """Have a work's draft reviewed. If the reviewer fails, the person is told so and decides."""
    text = drafts.text_of(work)
    brief = Brief(
        role=ROLE,
        instructions=load_text("work/commands/review.md"),
        facts={"purpose": work.title, "plan": secrets.redact(text)},
        cwd=checkout.clone.root,
    )
    try:
        answer = agents.run(brief, Report, stop)
        result = PlanReview(digest(text), answer.by, answer.value.notes, answer.value.verdict or "")
    except (AgentFailed, PersonNeeded) as failure:
        notes = f"The reviewer gave no answer. {failure}".rstrip()
        result = PlanReview(digest(text), "nobody", notes)
    with checkout.ledger.database.transaction():
        work = checkout.ledger.current(work)
        if work.plan and not work.finished:
            reviewed = replace(work, plan=replace(work.plan, review=result))
            checkout.ledger.save(reviewed, result.by, "reviewed the plan")


def question(text: str, review: PlanReview | None) -> Question:
    return Question(
        f"plan:{digest(text)}",
        f"Accept this plan? A no keeps planning.\n\n{with_review(text, review)}",
    )


def with_review(text: str, review: PlanReview | None) -> str:
    if review is None:
        return text
    verdict = f" ({review.verdict})" if review.verdict else ""
    return (
        f"{text}\n\nA cold review by "
        f"{review.by}{verdict}:\n{secrets.redact(review.notes) or 'No remarks.'}"
    )


def note(actor: Actor, text: str) -> Work:
    text = text.strip()
    if not 0 < len(text) <= _LONGEST_NOTE:
        message = f"A note has between 1 and {_LONGEST_NOTE:,} characters."
        raise GatepostError("bad-note", message, 'gatepost work note "TEXT"', Exit.USAGE)
    with actor.ledger.database.transaction():
        work = actor.active()
        if work.depth is not Depth.PLANNED:
            message = f"Only a planned change keeps notes, and work {work.id} is {work.depth}."
            command = f"gatepost work continue {work.id} --depth {Depth.PLANNED}"
            raise GatepostError("no-notes", message, command)
        notes = (*work.notes, secrets.redact(text))
        return actor.ledger.save(replace(work, notes=notes), actor.name, "noted")
