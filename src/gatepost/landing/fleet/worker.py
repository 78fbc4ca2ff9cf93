"""A node: it announces itself, and runs the jobs that PGQueuer delivers until it is drained."""

import asyncio
import logging
import signal
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import Any

import msgspec
from pgqueuer import models
from pgqueuer.errors import RetryRequested
from pgqueuer.qm import QueueManager
from pgqueuer.queries import Queries
from pgqueuer.types import JobId, QueueEntrypoint

from gatepost.core.error import GatepostError, Outage
from gatepost.core.goals.goal import goal_id
from gatepost.core.goals.node import NodeRole
from gatepost.core.stop import Stop
from gatepost.core.terminal import Progress
from gatepost.landing.context import LandingContext
from gatepost.landing.fleet.dispatch import Dispatch, FleetJob
from gatepost.landing.fleet.jobs import Jobs
from gatepost.landing.fleet.peers import Peers
from gatepost.landing.fleet.reconnecting import LOST, ReconnectingDriver
from gatepost.landing.goals.pins import unpin_secrets_once

_PAUSE = timedelta(seconds=1)
_FAREWELL = 2  # seconds that a worker with nothing left to do waits for a database that is away


class _Intake(QueueManager):
    """Asks only for the kinds of job that there is room for. PGQueuer's own limits span all nodes, or start at two."""

    worker: "Worker"

    def entrypoints_below_capacity_limits(self) -> set[QueueEntrypoint]:
        return {
            QueueEntrypoint(name)
            for name, role in self.worker.entrypoints.items()
            if self.worker.has_room(role)
        }

    async def fetch_jobs(self, *args: Any, **options: Any) -> AsyncGenerator[models.Job, None]:
        if not self.entrypoints_below_capacity_limits() or await self._is_dismissed():
            return
        async for job in super().fetch_jobs(*args, **options):
            if job.id not in self.job_context:
                self.worker.taken[job.id] = msgspec.json.decode(job.payload or b"", type=FleetJob)
            yield job

    async def _is_dismissed(self) -> bool:
        """`nodes drain` holds from the moment that it returns, and the next beat may be a second away."""
        sql = f"SELECT 1 FROM {self.worker.store.schema}.nodes WHERE name = $1 AND draining"
        return bool(await self.queries.driver.fetch(sql, self.worker.name))

    def forget_job(self, job_id: JobId, context: models.Context, task: asyncio.Task[None]) -> None:
        """A job that is cancelled before it starts never reaches the worker."""
        super().forget_job(job_id, context, task)
        if job_id not in self.job_context:
            self.worker.taken.pop(job_id, None)


class Worker:
    """One node of a fleet. Its event loop takes jobs and sends heartbeats, and threads do the jobs."""

    def __init__(
        self,
        context: LandingContext,
        dispatch: Dispatch,
        capacity: int,
        roles: Sequence[NodeRole],
        progress: Callable[[Progress], None],
    ) -> None:
        self.name = context.node
        self.ledger = dispatch.ledger
        self.store = dispatch.ledger.store
        self.capacity = capacity
        self.roles = roles
        self.progress = progress
        self.taken: dict[int, FleetJob] = {}
        self.done = 0
        self._jobs = Jobs(context, Peers(dispatch))
        self._most_checks = context.policy.land.jobs
        self._draining = False
        self._stops: dict[Stop, FleetJob] = {}
        self._fault: BaseException | None = None
        # The jobs that are meant for this node alone may be of any role.
        self.entrypoints = {dispatch.entrypoint(role): role for role in roles} | {
            dispatch.node_entrypoint(self.name): None
        }

    @property
    def running(self) -> int:
        """Leading the train takes no slot, or one node alone would wait for itself."""
        return sum(job.role is not NodeRole.TRAIN for job in self.taken.values())

    def has_room(self, role: NodeRole | None) -> bool:
        alike = sum(job.role is role for job in self.taken.values())
        if self._draining:
            return False
        if role is NodeRole.TRAIN:
            return alike < 2  # one to lead, and one to tidy
        return self.running < self.capacity and (
            role is not NodeRole.CHECKS or alike < self._most_checks
        )

    def run(self) -> None:
        logging.getLogger("pgqueuer").disabled = True  # what goes wrong in a job is reported here
        self.ledger.add_node(self.name, self.capacity, list(self.roles))
        unpin_secrets_once(self._jobs.context)
        self.store.waits_out_outages = True
        asyncio.run(self._serve())
        if self._fault:
            raise self._fault

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(2 * self.capacity + 8))
        driver = ReconnectingDriver(self.store)
        intake = _Intake(Queries(driver))
        intake.worker = self
        for name in self.entrypoints:
            intake.entrypoint(name, accepts_context=True)(self._deliver)
        lease = timedelta(seconds=self.store.lease)
        taking = asyncio.create_task(
            intake.run(
                dequeue_timeout=min(lease / 3, _PAUSE), batch_size=1, heartbeat_timeout=lease
            )
        )
        attending = [
            asyncio.create_task(self._keep_beating()),
            asyncio.create_task(self._leave(intake, driver)),
        ]
        loop.add_signal_handler(signal.SIGTERM, self._drain)
        loop.add_signal_handler(signal.SIGINT, self._interrupt)
        try:
            await taking
        except LOST:
            if not driver.given_up:
                raise
        finally:
            for task in attending:
                task.cancel()
            self._abandon(None)
            with suppress(GatepostError):
                await asyncio.to_thread(self.ledger.remove_node, self.name)
            driver.close()

    async def _leave(self, intake: _Intake, driver: ReconnectingDriver) -> None:
        # PGQueuer's own shutdown comes last, since it ends the heartbeats of the jobs that are
        # still running.
        while self.taken or not self._draining:
            await asyncio.sleep(0.1)
        intake.shutdown.set()
        await asyncio.sleep(_FAREWELL)
        driver.given_up = True

    async def _keep_beating(self) -> None:
        while True:
            try:
                with suppress(Outage):  # the next beat tries again
                    await asyncio.to_thread(self._beat)
            except Exception as error:
                self._abandon(error)
            await asyncio.sleep(min(self.store.lease / 4, 0.1 if self._draining else 1))

    def _beat(self) -> None:
        self.store.require_supported()
        self._jobs.leader.renew()
        for stop, job in self._stops.copy().items():
            if self._jobs.is_moot(job):
                stop.set()
        dismissed = self.ledger.heartbeat(self.name, self.running)
        self._jobs.reclaim_transfers()
        self._jobs.resume_held_goals()
        if dismissed is None and not self._draining:
            self.ledger.add_node(self.name, self.capacity, list(self.roles))
        elif dismissed:
            self._drain()
        elif self._draining:
            self.ledger.drain(self.name)
        elif NodeRole.TRAIN in self.roles and self.has_room(NodeRole.TRAIN):
            self._jobs.leader.call_for_one()

    def _drain(self) -> None:
        if not self._draining:
            self._draining = True
            self._jobs.leader.resign()
            self.progress(
                Progress(
                    self.name,
                    "draining",
                    "draining: it takes nothing new, and leaves when it is done",
                )
            )

    def _interrupt(self) -> None:
        """A job may be waiting for git, which cannot be told to stop.

        So a second Ctrl-C ends the process.
        """
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        self._abandon(KeyboardInterrupt())
        self.progress(
            Progress(
                self.name, "leaving", "handing its steps back; press Ctrl-C again to leave at once"
            )
        )

    def _abandon(self, fault: BaseException | None) -> None:
        """Stop all jobs now. They go back to the queue."""
        self._fault = self._fault or fault
        self._draining = True
        self.store.waits_out_outages = False
        self._jobs.leader.resign()
        for stop in self._stops:
            stop.set()

    async def _deliver(self, delivery: models.Job, context: models.Context) -> None:
        job = self.taken[delivery.id]
        stop = Stop()
        subject = goal_id(job.goal) if job.goal else self.name
        self._stops[stop] = job
        if job.role is not NodeRole.TRAIN:
            self.progress(Progress(subject, job.role, f"taken as {job.role}"))
        running = asyncio.ensure_future(asyncio.to_thread(self._jobs.do, job, stop))
        try:
            with context.cancellation:
                await asyncio.shield(running)
            stop.set()
            await running
            self.done += job.role is not NodeRole.TRAIN
        except GatepostError as error:
            self.progress(Progress(subject, "paused", f"paused: {error.problem.message}"))
            # The slot stays taken for a moment, so that a long queue does not hammer at what is
            # away.
            await asyncio.sleep(_PAUSE.total_seconds())
            if job.goal:  # the next beat calls for a leader again
                raise RetryRequested(
                    delay=timedelta(0) if isinstance(error, Outage) else 30 * _PAUSE
                ) from error
        except Exception as error:
            self._abandon(error)
        finally:
            del self._stops[stop]
            del self.taken[delivery.id]
        if self._fault:
            raise RetryRequested(delay=timedelta(0))
