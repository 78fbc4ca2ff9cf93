"""Opening, continuing and ending work."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatepost import secrets
from gatepost.core.error import Exit, GatepostError
from gatepost.core.files import replace_file
from gatepost.core.gate import Question
from gatepost.core.text import counted, headline, printable
from gatepost.work import evidence, lifecycle, questions, refusals, settle
from gatepost.work.books import Books
from gatepost.work.depth import Depth, deepest, resolve
from gatepost.work.lifecycle import Move, State
from gatepost.work.records import Seat, Work
from gatepost.work.scope import Scope
from gatepost.work.snapshot import Snapshot
from gatepost.work.workplace import Workplace, is_checkout

WORKTREES = ".worktrees"
_LONGEST_TITLE = 200
_LONGEST_NOTE = 4000

Places = Callable[[str], Workplace]  # by the root of a checkout


class Actor(Struct, frozen=True):
    session: str  # empty for the person
    consent: Callable[[Question], None]  # returns only if the person agrees
    planning: bool = False  # the session is in plan mode

    @property
    def name(self) -> str:
        return "agent" if self.session else "person"


class Tasks:
    def __init__(self, here: Workplace, places: Places, actor: Actor) -> None:
        self.here = here
        self.places = places
        self.actor = actor
        self.books: Books = here.books
        self._seat = actor.session or f"person:{printable(here.root)}"

    @property
    def seat(self) -> Seat:
        return self.books.seat(self._seat)

    def pointed(self) -> Work | None:
        """The person, with no work of their own, means whichever was last going on in this checkout."""
        work = self.books.work(self.seat.work)
        if self.actor.session or (work and not work.finished):
            return work
        return next(iter(self.books.unfinished(self.here.root)), work)

    def find(self, id: str = "") -> Work:
        if work := self.books.work(id) if id else self.pointed():
            return work
        if id:
            raise GatepostError("no-such-work", f"There is no work {id}", refusals.STATUS, Exit.USAGE)
        if free := next(filter(self._may_take, self.books.unfinished(self.here.root)), None):
            verb = "resume" if free.state is State.PAUSED else "continue"
            message = f"No work is open in this session. Open some, or {verb} the unfinished {free.id} ({free.title})."
            raise GatepostError("no-work", message, f"gatepost work {verb} {free.id}")
        raise GatepostError("no-work", "No work is open.", refusals.OPEN)

    def own(self, id: str = "") -> Work:
        work = self.find(id)
        if not (work.finished or self._may_take(work)):
            message = f"Work {work.id} is another session's, and that session has not ended."
            raise GatepostError("not-your-work", message, refusals.OPEN)
        return work

    def active(self) -> Work:
        work = self.own()
        refusals.refuse(refusals.on_binding(self.seat, work) if self.actor.session else refusals.on_state(work))
        return work

    def place(self, work: Work) -> Workplace:
        if not is_checkout(work.checkout):
            message = f"The checkout of work {work.id} is gone: {work.checkout}"
            raise GatepostError("checkout-gone", message, f"gatepost work abandon {work.id}")
        return self.places(work.checkout)

    @contextmanager
    def settled(self, work: Work) -> Iterator[tuple[Workplace, Work, Snapshot]]:
        """The work as it is now, with its pending calls settled."""
        place = self.place(work)
        with place.observing() as now:
            settle.reconcile(place, now, lambda it: it.work == work.id)
            yield place, settle.caught_up(place, work, now), now

    def open(self, title: str, intended: Depth, *, ambiguous: bool = False, risky: bool = False) -> Work:
        if not (title := headline(secrets.redact(title), _LONGEST_TITLE)):
            raise GatepostError("no-title", "Work needs a title that says what it is for.", refusals.OPEN, Exit.USAGE)
        place, branch = self.here, self.here.clone.git.current_branch()
        with place.observing() as now:
            settle.reconcile(place, now, lambda it: it.session == self.actor.session and not it.helper)
            work = Work(
                id=self.books.new_id(),
                title=title,
                depth=resolve(intended, self._floor, ambiguous=ambiguous, risky=risky),
                session=self.actor.session,
                checkout=place.root,
                branch=branch,
                baseline=now,
                seen=now,
            )
            return self._bind(self.books.save(work, self.actor.name, f"opened as {work.depth}"))

    def carry_on(self, id: str, depth: Depth | None) -> Work:
        work = self.own(id)
        refusals.refuse(refusals.on_state(work))
        lowers = depth is not None and depth.rank < work.depth.rank
        if depth and lowers:
            self.actor.consent(questions.lowering(work, depth))
        with self.books.database.transaction():
            work = self.own(work.id)
            refusals.refuse(refusals.on_state(work))
            if depth and lowers:
                self.books.change_seat(work.session or self._seat, floor=depth)
                return self._bind(self.books.save(replace(work, depth=depth), "person", f"lowered it to {depth}"))
            return self._bind(self._deepened(work, depth or work.depth))

    def move(self, id: str, move: Move) -> Work:
        work = self.own(id)
        if move is not Move.ABANDON:
            refusals.refuse(work.barred)
        if move is Move.ABANDON and not is_checkout(work.checkout):
            with self.books.database.transaction():
                return self._moved(work, move)
        place = self.place(work)
        with place.observing() as now:
            settle.reconcile(place, now, lambda it: settle.is_deserted(place, it))
            work = self.books.current(work)
            _next_state(work, move)
            if waiting := [it.label for it in settle.pending(place) if it.work == work.id]:
                message = (
                    f"Work {work.id} has {counted(len(waiting), 'call')} that may still be changing files: "
                    f"{waiting[0]}. Wait for that; if it is over, verifying settles it."
                )
                raise GatepostError("pending-mutation", message, f"{refusals.VERIFY} {work.id}")
            if move is Move.COMPLETE and work.depth is not Depth.READ_ONLY:
                self._require_pass(place, work := settle.caught_up(place, work, now), now)
            moved = self._moved(work, move)
            return self._bind(self._deepened(moved, moved.depth)) if move is Move.RESUME else moved

    def adopt(self, cwd: Path, given: Iterable[str]) -> Work:
        with self.settled(self.active()) as (place, work, now):
            paths = questions.adoptable(place, work, now, cwd, given)
        if not paths:
            return work
        self.actor.consent(questions.adoption(place, work, now, paths))
        with self.books.database.transaction():
            work = self.active()
            scope = replace(work.scope, paths=work.scope.paths | paths, mixed=work.scope.mixed - paths)
            return self.books.save(replace(work, scope=scope), "person", f"adopted {refusals.paths(paths)}")

    def waive(self, reason: str, *, staged: bool) -> Work:
        with self.settled(self.active()) as (place, work, now):
            tree = questions.waivable(place, work, now, staged=staged)
        self.actor.consent(questions.waiver(place, work, now, tree, reason))
        with self.books.database.transaction():
            work = replace(self.active(), waived=tree, waiver=headline(secrets.redact(reason), _LONGEST_TITLE))
            return self.books.save(work, "person", f"waived verification: {work.waiver}")

    def note(self, text: str) -> Work:
        if not 0 < len(text := text.strip()) <= _LONGEST_NOTE:
            message = f"A note has between 1 and {_LONGEST_NOTE:,} characters."
            raise GatepostError("bad-note", message, 'gatepost work note "TEXT"', Exit.USAGE)
        with self.books.database.transaction():
            work = self.active()
            if work.depth is not Depth.PLANNED:
                message = f"Only a planned change keeps notes, and work {work.id} is {work.depth}."
                raise GatepostError("no-notes", message, f"gatepost work continue {work.id} --depth {Depth.PLANNED}")
            return self.books.save(replace(work, notes=(*work.notes, secrets.redact(text))), self.actor.name, "noted")

    def to_worktree(self, work: Work) -> Work:
        """It lies inside the checkout, since hosts keep their agents there, and git ignores it."""
        with self.settled(work) as (place, work, now):
            if work.scope.paths and work.session:
                refusals.refuse(refusals.other_checkout(work))
        folder = place.clone.root / WORKTREES / work.id
        if Path(work.checkout).parts[-2:] == folder.parts[-2:]:
            return work
        if not (folder.parent / ".gitignore").exists():
            replace_file(folder.parent / ".gitignore", b"*\n")
        with place.clone.repository_lock():
            place.clone.git.run("worktree", "add", "--quiet", "-b", work.id, str(folder))
        there = self.places(str(folder.resolve()))
        with there.observing() as now:
            return self._bind(moved_to(there, self.books.current(work), now, self.actor.name))

    def _may_take(self, work: Work) -> bool:
        if not self.actor.session or work.session in ("", self.actor.session):
            return True
        return not self.books.seat(work.session).is_present(time.time(), self.here.policy.work.idle)

    @property
    def _floor(self) -> Depth:
        if not self.actor.session:
            return Depth.READ_ONLY
        return Depth.PLANNED if self.actor.planning else self.seat.floor

    def _deepened(self, work: Work, intended: Depth) -> Work:
        depth = resolve(intended, self._floor)
        if depth is work.depth:
            return work
        return self.books.save(replace(work, depth=depth), self.actor.name, f"raised it to {depth}")

    def _bind(self, work: Work) -> Work:
        session = self.actor.session
        if session and work.session != session:
            if self.books.seat(work.session).work == work.id:
                self.books.change_seat(work.session, work="", writes="")
            work = self.books.save(replace(work, session=session), "agent", "took it over")
        seat = self.seat
        floor = deepest(seat.floor, work.depth)
        self.books.seats.put(replace(seat, work=work.id, bound=seat.request, floor=floor, seen=time.time()))
        if session and work.depth is not Depth.READ_ONLY:
            self.books.lease(work.checkout, session, self.here.policy.work.idle)
        return work

    def _moved(self, work: Work, move: Move) -> Work:
        state = _next_state(work, move)
        if self.books.seat(work.session).work == work.id:
            self.books.change_seat(work.session, writes="")
        return self.books.save(replace(work, state=state), self.actor.name, f"made it {state}")

    def _require_pass(self, place: Workplace, work: Work, now: Snapshot) -> None:
        if now.conflicted or not evidence.pass_for(place, work, evidence.candidate(place, work, now)):
            message = f"Work {work.id} is not verified as it now stands, and only verified work can be completed."
            raise GatepostError("unverified", message, f"{refusals.VERIFY} {work.id}")


def _next_state(work: Work, move: Move) -> State:
    if state := lifecycle.after(work.state, move):
        return state
    message = f"Work {work.id} is {work.state}, so it cannot {move}."
    raise GatepostError("wrong-state", message, refusals.OPEN if work.finished else refusals.STATUS)


def moved_to(place: Workplace, work: Work, now: Snapshot, by: str) -> Work:
    """Work with no uncommitted change follows its session to another checkout."""
    work = replace(work, checkout=place.root, baseline=now, seen=now, scope=Scope(), owed=frozenset())
    return place.books.save(work, by, f"moved it to {printable(place.root)}")
