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
    """Raises ValueError, saying what is wrong."""
    if not text:
        raise ValueError("it is empty")
    try:
        value = json.loads(text, object_pairs_hook=_unambiguous)
        # JSON can spell half of a character, which nothing can store or print.
        return msgspec.json.decode(
            json.dumps(value, ensure_ascii=False).encode(errors="replace"), type=result
        )
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None
    except (json.JSONDecodeError, msgspec.DecodeError, RecursionError):
        raise ValueError("it is not JSON") from None


def read_result(job: AgentJob, text: str, result: type[T], output: str = "") -> T:
    """The result on the last line of `text`. `output` is what a failure keeps, if that is more than `text`."""
    line = last_line(text)
    try:
        return parse(line, result)
    except ValueError as error:
        if result is Report:
            return cast(T, Report(notes=text.strip().removeprefix("\ufeff")))
        quoted = f" `{headline(job.redact(line))}`" if line else ""
        what = (
            f"gave no readable result. Its last line{quoted} should be a JSON object, but: {error}"
        )
        raise job.failure(ErrorCode.UNREADABLE_ANSWER, what, output or text) from None


def read_message(job: AgentJob, message: str, result: type[T]) -> T:
    """The result that ends a model's message. Models spread JSON over lines and fence it, which changes no meaning."""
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
    """The last of two may be a quotation, such as of a file that asks to be passed."""
    if len(verdicts := set(re.findall(_VERDICT, message))) > 1:
        what = f"gave more than one verdict: {' and '.join(sorted(verdicts))}"
        raise job.failure(ErrorCode.UNREADABLE_ANSWER, what, message)


def _unambiguous(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("it gives a key twice")
    # null is as good as left out
    return {key: value for key, value in members.items() if value is not None}
