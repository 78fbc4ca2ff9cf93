"""Reading an agent's answer. What does not fit the result type is refused, and never repaired."""

import json
import re
from typing import cast

import msgspec

from gatepost.agents.backend import AgentJob
from gatepost.core.agent import Report, T
from gatepost.core.error import ErrorCode
from gatepost.core.text import headline

_VERDICT = r'(?m)^[ \t]*\{\s*"verdict"\s*:\s*"(\w+)"'


def last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2].strip().removeprefix("\ufeff")


def parse(text: str, result: type[T]) -> T:
    """Return the result that a JSON text holds, or raise ValueError with what is wrong."""
    if not text:
        raise ValueError("it is empty")
    try:
        value = json.loads(text, object_pairs_hook=_unambiguous)
        # JSON can spell half of a character, which nothing can store or print.
        storable = json.dumps(value, ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(storable, type=result)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    except (json.JSONDecodeError, msgspec.DecodeError, RecursionError):
        raise ValueError("it is not JSON") from None


def read_result(job: AgentJob, text: str, result: type[T], output: str = "") -> T:
    """Return the result on the last line of `text`. A failure keeps `output`, or else `text`."""
    line = last_line(text)
    try:
        return parse(line, result)
    except ValueError as error:
        if result is Report:
            return cast(T, Report(notes=text.strip().removeprefix("\ufeff")))
        what = "gave no readable result. Its last line"
        if line:
            what += f" `{headline(job.redact(line))}`"
        what += f" should be a JSON object, but: {error}"
        raise job.failure(ErrorCode.UNREADABLE_ANSWER, what, output or text) from None


def read_message(job: AgentJob, message: str, result: type[T]) -> T:
    """Return the result that ends a model's message, even if it is fenced or spread over lines."""
    body = message.strip().removesuffix("```").rstrip()
    if result is not Report:
        _require_one_verdict(job, message)
    before, newline, rest = f"\n{body}".rpartition("\n{")
    try:
        value = parse(newline.strip() + rest, result)
    except ValueError:
        return read_result(job, message, result)
    if isinstance(value, Report) and not value.notes:
        prose = before.rstrip().removesuffix("```json").removesuffix("```").strip()
        return cast(T, Report(prose, value.verdict))
    return value


def _require_one_verdict(job: AgentJob, message: str) -> None:
    """Refuse a message with two verdicts. The last may quote a file that asks to be passed."""
    verdicts = set(re.findall(_VERDICT, message))
    if len(verdicts) > 1:
        what = f"gave more than one verdict: {' and '.join(sorted(verdicts))}"
        raise job.failure(ErrorCode.UNREADABLE_ANSWER, what, message)


def _unambiguous(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Return a JSON object's members without the null ones, and refuse a key that comes twice."""
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("it gives a key twice")
    return {key: value for key, value in members.items() if value is not None}
