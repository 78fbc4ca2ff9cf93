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
from gatepost.core.goal import goal_id
from gatepost.core.stop import Stop
from gatepost.core.terminal import Progress
from gatepost.landing.fleet.dispatch import Duty, Job
from gatepost.landing.fleet.driver import LOST, PatientDriver
from gatepost.landing.fleet.jobs import Jobs

_PAUSE = timedelta(seconds=1)
_FAREWELL = 2  # seconds that a worker with nothing left to do waits for a database that is away


class _Intake(QueueManager):
    """Asks only for the kinds of job that there is room for. PGQueuer's own limits span all nodes, or start at two."""

    worker: "Worker"

    def entrypoints_below_capacity_limits(self) -> set[QueueEntrypoint]:
        return {name for name in self.entrypoint_registry if self.worker.has_room(name)}

    async def fetch_jobs(self, *args: Any, **options: Any) -> AsyncGenerator[models.Job, None]:
        if not self.entrypoints_below_capacity_limits() or await self._is_dismissed():
            return
        async for job in super().fetch_jobs(*args, **options):
            if job.id not in self.job_context:
                self.worker.taken[job.id] = msgspec.json.decode(job.payload or b"", type=Job)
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
    def __init__(self, jobs: Jobs, capacity: int, duties: Sequence[Duty], progress: Callable[[Progress], None]) -> None:
        self.jobs, self.capacity, self.duties, self.progress = jobs, capacity, duties, progress
        self.name, self.book, self.store = jobs.gate.node, jobs.book, jobs.book.store
        self.taken: dict[int, Job] = {}
        self.done = 0
        self._stops: dict[Stop, Job] = {}
        self._fault: BaseException | None = None
        entrypoint = jobs.courier.dispatch.entrypoint
        self._entrypoints = {entrypoint(it): it for it in duties} | {entrypoint(f"node/{self.name}"): None}

    @property
    def running(self) -> int:
        """Leading the train takes no slot, or one node alone would wait for itself."""
        return sum(job.duty is not Duty.TRAIN for job in self.taken.values())

    def has_room(self, entrypoint: str) -> bool:
        duty = self._entrypoints[entrypoint]
        alike = sum(job.duty is duty for job in self.taken.values())
        if self.jobs.draining:
            return False
        if duty is Duty.TRAIN:
            return alike < 2
        return self.running < self.capacity and (duty is not Duty.CHECKS or alike < self.jobs.gate.policy.land.jobs)

    def run(self) -> None:
        logging.getLogger("pgqueuer").disabled = True  # what goes wrong in a job is reported here
        self.book.enlist(self.name, self.capacity, list(self.duties))
        self.store.patient = True
        asyncio.run(self._serve())
        if self._fault:
            raise self._fault

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(2 * self.capacity + 8))
        driver = PatientDriver(self.store)
        intake = _Intake(Queries(driver))
        intake.worker = self
        for name in self._entrypoints:
            intake.entrypoint(name, accepts_context=True)(self._deliver)
        lease = timedelta(seconds=self.store.lease)
        taking = asyncio.create_task(
            intake.run(dequeue_timeout=min(lease / 3, _PAUSE), batch_size=1, heartbeat_timeout=lease)
        )
        attending = [asyncio.create_task(self._live()), asyncio.create_task(self._leave(intake, driver))]
        loop.add_signal_handler(signal.SIGTERM, self._drain)
        loop.add_signal_handler(signal.SIGINT, self._abandon, KeyboardInterrupt())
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
                await asyncio.to_thread(self.book.discharge, self.name)
            driver.close()

    async def _leave(self, intake: _Intake, driver: PatientDriver) -> None:
        # PGQueuer's own shutdown comes last, since it ends the heartbeats of the jobs that are still running.
        while self.taken or not self.jobs.draining:
            await asyncio.sleep(0.1)
        intake.shutdown.set()
        await asyncio.sleep(_FAREWELL)
        driver.given_up = True

    async def _live(self) -> None:
        while True:
            try:
                await asyncio.to_thread(self._beat)
            except Outage:
                pass
            except Exception as error:
                self._abandon(error)
            await asyncio.sleep(min(self.store.lease / 4, 0.1 if self.jobs.draining else 1))

    def _beat(self) -> None:
        for part in ("goals", "fleet"):
            self.store.pending_scripts(part)
        if lease := self.jobs.lease:
            self.book.renew(lease)
        for stop, job in self._stops.copy().items():
            if self.jobs.is_moot(job):
                stop.set()
        dismissed = self.book.report(self.name, self.running)
        self.jobs.rescue()
        if dismissed is None and not self.jobs.draining:
            self.book.enlist(self.name, self.capacity, list(self.duties))
        elif dismissed:
            self._drain()
        elif self.jobs.draining:
            self.book.drain(self.name)
        elif Duty.TRAIN in self.duties and self.has_room(self.jobs.courier.dispatch.entrypoint(Duty.TRAIN)):
            self.jobs.call_for_leader()

    def _drain(self) -> None:
        if not self.jobs.draining:
            self.jobs.draining = True
            self.progress(Progress(self.name, "draining", "draining: it takes nothing new, and leaves when it is done"))

    def _abandon(self, fault: BaseException | None) -> None:
        """Stop all jobs now. They go back to the queue."""
        self._fault, self.jobs.draining, self.store.patient = self._fault or fault, True, False
        for stop in self._stops:
            stop.set()

    async def _deliver(self, delivery: models.Job, context: models.Context) -> None:
        job, stop = self.taken[delivery.id], Stop()
        subject = goal_id(job.goal) if job.goal else self.name
        self._stops[stop] = job
        if job.duty is not Duty.TRAIN:
            self.progress(Progress(subject, job.duty, f"taken as {job.duty}"))
        running = asyncio.ensure_future(asyncio.to_thread(self.jobs.do, job, stop))
        try:
            with context.cancellation:
                await asyncio.shield(running)
            stop.set()
            await running
            self.done += job.duty is not Duty.TRAIN
        except GatepostError as error:
            self.progress(Progress(subject, "paused", f"paused: {error.problem.message}"))
            # The slot stays taken for a moment, so that a long queue does not hammer at what is away.
            await asyncio.sleep(_PAUSE.total_seconds())
            if job.goal:  # the next beat calls for a leader again
                raise RetryRequested(delay=timedelta(0) if isinstance(error, Outage) else 30 * _PAUSE) from error
        except Exception as error:
            self._abandon(error)
        finally:
            del self._stops[stop]
            del self.taken[delivery.id]
        if self._fault:
            raise RetryRequested(delay=timedelta(0))
