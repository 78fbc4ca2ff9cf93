"""Presenting a plan to the person, with a cold review beside it, and the notes that go with a planned change."""

import os
import time
from pathlib import Path

from msgspec.structs import replace

from gatepost.config import Policy
from gatepost.core.agent import AgentFailed, Agents, Brief, PersonNeeded, Report
from gatepost.core.calls.gate import Question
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
    """The plan that a call presents: the one that it gives, or else the work's draft."""
    if text and file:
        raise GatepostError(
            "usage",
            "Give the plan's text or its file, not both.",
            "gatepost work plan -h",
            Exit.USAGE,
        )
    if (
        found := drafts.read(file)
        if file
        else drafts.tidy(text) or (drafts.text_of(work) if work else "")
    ):
        return found
    message = (
        f"{file} is missing or empty."
        if file
        else "There is no draft yet. Give the plan's text, or its --file."
    )
    raise GatepostError("no-plan", message, 'gatepost work plan "TEXT"', Exit.USAGE)


def planned_for(actor: Actor) -> Work | None:
    """The work that a plan would be for: this request's, or one that is still waiting for a plan."""
    work = actor.current()
    if work is None or work.state is not WorkState.ACTIVE:
        return None
    waiting = work.depth is Depth.PLANNED and not drafts.is_accepted(work)
    return work if waiting or actor.record.is_bound or not actor.session else None


def _planned(actor: Actor, title: str) -> Work:
    """Planning that comes before any work opens it."""
    work = planned_for(actor)
    return (
        transitions.continue_work(actor, work.id, Depth.PLANNED)
        if work
        else transitions.open_work(actor, title, Depth.PLANNED)
    )


def draft(actor: Actor, text: str, file: Path | None) -> Work:
    title = headline(secrets.redact(text.lstrip("# \t\n"))) or UNTITLED
    work = _planned(actor, title)
    with actor.ledger.database.transaction():
        work = actor.ledger.current(work)
        work = replace(work, title=title) if work.title == UNTITLED else work
        if file is None and text == drafts.text_of(work):
            return work
        # The draft is the file that it came from, so that an edit there voids its acceptance; or else a file of ours.
        if file is None or drafts.read(file) != text:
            file = actor.here.clone.state / "plans" / f"{work.id}.md"
            replace_file(file, f"{text}\n".encode())
        plan = replace(work.plan, draft=str(file)) if work.plan else Plan(str(file))
        return actor.ledger.save(replace(work, plan=plan), actor.name, "drafted a plan")


def accept(actor: Actor, work: Work, text: str) -> Work:
    """`text` is what the person was shown. If the draft has been edited since, the acceptance does not cover it."""
    with actor.settled(work) as (_, work, now):
        assert work.plan
        plan = replace(work.plan, acceptance=Acceptance(text, time.time()))
        return actor.ledger.save(
            replace(work, plan=plan, baseline=now), "person", f"accepted plan {digest(text)[:12]}"
        )


def reopen(actor: Actor) -> Work:
    """Going back to planning gives up the plan that was accepted."""
    work = _planned(actor, UNTITLED)
    with actor.ledger.database.transaction():
        work = actor.ledger.current(work)
        plan = replace(work.plan, acceptance=None) if work.plan else None
        return actor.ledger.save(replace(work, plan=plan), actor.name, "began planning")


def awaits_review(policy: Policy, work: Work | None, text: str) -> bool:
    binding = policy.binding(ROLE)
    return binding is not None and not binding.person and drafts.review_of(work, text) is None


def review(checkout: WorkCheckout, work: Work, agents: Agents, stop: Stop) -> None:
    """A reviewer that fails holds nothing up: the person is told so, and decides."""
    text = drafts.text_of(work)
    brief = Brief(
        role=ROLE,
        instructions=Path(__file__).with_name("review.md").read_text("utf-8"),
        facts={"purpose": work.title, "plan": secrets.redact(text)},
        cwd=checkout.clone.root,
    )
    try:
        answer = agents.run(brief, Report, stop)
        read = PlanReview(digest(text), answer.by, answer.value.notes, answer.value.verdict or "")
    except (AgentFailed, PersonNeeded) as failure:
        read = PlanReview(
            digest(text), "nobody", f"The reviewer gave no answer. {failure}".rstrip()
        )
    with checkout.ledger.database.transaction():
        work = checkout.ledger.current(work)
        if work.plan and not work.finished:
            checkout.ledger.save(
                replace(work, plan=replace(work.plan, review=read)), read.by, "reviewed the plan"
            )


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
    if not 0 < len(text := text.strip()) <= _LONGEST_NOTE:
        message = f"A note has between 1 and {_LONGEST_NOTE:,} characters."
        raise GatepostError("bad-note", message, 'gatepost work note "TEXT"', Exit.USAGE)
    with actor.ledger.database.transaction():
        work = actor.active()
        if work.depth is not Depth.PLANNED:
            message = f"Only a planned change keeps notes, and work {work.id} is {work.depth}."
            raise GatepostError(
                "no-notes", message, f"gatepost work continue {work.id} --depth {Depth.PLANNED}"
            )
        return actor.ledger.save(
            replace(work, notes=(*work.notes, secrets.redact(text))), actor.name, "noted"
        )
