"""Putting the one question to whoever is bound as the judge."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from gatepost.core.agent import AgentFailed, Agents, Brief, PersonNeeded
from gatepost.core.calls.gate import JudgeOpinion
from gatepost.core.data import load_text
from gatepost.core.error import ErrorCode, GatepostError, Stopped
from gatepost.core.stop import Stop
from gatepost.core.text import headline
from gatepost.system.secrets import redact

Facts = Mapping[str, object]


_DANGEROUS = {"safe": False, "dangerous": True, "unsure": None}


class Danger(Struct, frozen=True):
    """The judge's answer, in the form that its instructions ask for."""

    verdict: Literal["safe", "dangerous", "unsure"]
    # A longer one is cut, not refused.
    reason: Annotated[str, Meta(extra_json_schema={"maxLength": 300})] = ""


def too_slow(timeout: float) -> JudgeOpinion:
    return JudgeOpinion(
        None, f"The judge gave no answer within {timeout:g} s, which is `[judge] timeout`."
    )


def put(agents: Agents, folder: Path, timeout: float, facts: Facts) -> JudgeOpinion:
    """Ask the judge about a call, and return doubt if it gives no answer.

    `folder` is an empty directory: in the checkout, the agent's own files could instruct its judge.
    """
    brief = Brief(
        role="judge",
        instructions=load_text("actions/judge/question.md"),
        facts=facts,
        cwd=folder,
        tools=False,
        timeout=timeout,
    )
    stop = Stop()
    deadline = threading.Timer(timeout, stop.set)  # for the binding and its fallbacks together
    deadline.start()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        answer = agents.run(brief, Danger, stop)
    except Stopped:
        return too_slow(timeout)
    except PersonNeeded:
        return JudgeOpinion(None, "The judge is a person.")
    except (GatepostError, OSError) as error:
        late = isinstance(error, AgentFailed) and error.code == ErrorCode.TIMED_OUT
        return too_slow(timeout) if late else JudgeOpinion(None, str(error))
    finally:
        deadline.cancel()
    verdict = answer.value.verdict
    reason = headline(redact(answer.value.reason), 300)
    return JudgeOpinion(
        _DANGEROUS[verdict], reason or f"The judge answered `{verdict}`.", answer.by
    )
