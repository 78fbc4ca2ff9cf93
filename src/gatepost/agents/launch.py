"""Starting an agent's process: its brief on disk, its confinement and its limits."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gatepost.agents.backend import AgentJob
from gatepost.confinement.refusals import explain
from gatepost.core.agent import AgentFailed
from gatepost.core.error import ErrorCode
from gatepost.core.evidence import Ending
from gatepost.system import process


@contextmanager
def brief_folder(parent: Path) -> Iterator[Path]:
    """Provide a directory for what one agent is handed, and remove those that dead processes left.

    It is not in the temporary directory, so that no confined process can write it.
    """
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left in parent.iterdir():
        if not _owner_lives(left):
            shutil.rmtree(left, ignore_errors=True)
    path = parent / f"{os.getpid()}-{os.urandom(6).hex()}"
    path.mkdir()
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def _owner_lives(path: Path) -> bool:
    try:
        os.kill(int(path.name.partition("-")[0]), 0)
    except (OSError, ValueError):
        return False
    return True


def launch(job: AgentJob, argv: Sequence[str], variables: dict[str, str]) -> process.ProcessOutcome:
    """Run an agent's process to its end, confined and within the job's limits."""
    brief = job.brief
    wanted = {**job.env, **variables}
    with job.sandbox.confine(argv, wanted, brief.cwd, writes=brief.writes) as (confined, env):
        return process.run(
            confined, cwd=brief.cwd, env=env, timeout=job.timeout, stall=job.stall, stop=job.stop
        )


def bad_end(
    job: AgentJob, what: str, outcome: process.ProcessOutcome, *, answered: bool
) -> AgentFailed:
    """Return the error for a process that failed, with what confinement refused it, if anything."""
    next_command = ""
    refusal = explain(job.sandbox.mechanism, outcome.output, job.env.get("PATH"))
    if refusal:
        what += f"\n{refusal.message}"
        next_command = refusal.next
    return job.failure(
        ErrorCode.PROVIDER_ERROR, what, outcome.output, answered=answered, next=next_command
    )


def require_within_limits(
    job: AgentJob, outcome: process.ProcessOutcome, *, answered: bool
) -> None:
    """Raise if the process was ended for being silent or for running too long."""
    match outcome.ending:
        case Ending.STALLED:
            what = f"was silent for {job.stall:g} s, which is `[land] stall`"
            raise job.failure(ErrorCode.STALLED, what, outcome.output, answered=answered)
        case Ending.TIMED_OUT:
            limit = "its limit" if job.brief.timeout else "`[land] timeout`"
            what = f"ran for {job.timeout:g} s, which is {limit}"
            raise job.failure(ErrorCode.TIMED_OUT, what, outcome.output)
