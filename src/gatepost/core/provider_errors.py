"""Reading a provider's error: its sentence, whether it is an outage, and for how long.

Most hosts pass the error on as text, in which the status and the provider's JSON are embedded.
"""

import json
import re

from gatepost.core.error import Downtime

_LONGEST_READ = 20_000  # characters
_STATUS = re.compile(
    r"""(?: ^ | \bstatus(?:\ code)?:?\ | "code":\ ? | \bError:\ ) ([45]\d\d) \b""", re.VERBOSE
)
# What hosts and providers say when they give no status.
_OUTAGE = re.compile(
    r"""usage\ limit | rate.limit | quota | resource.exhausted | too\ many\ requests
    | overloaded | at\ capacity | your\ capacity | high\ demand | retry\ delay
    | connection\ (?:error|failed|refused|reset) | (?:cannot|unable\ to)\ connect | fetch\ failed
    | stream\ disconnected | request\ timed\ out | ECONNREFUSED | ECONNRESET | ENOTFOUND""",
    re.VERBOSE | re.IGNORECASE,
)
_PART = r"(\d+(?:\.\d+)?) ?(ms|[dhms])[a-z]*"
_DELAY = re.compile(
    rf"(?:(?:retry|try again|resets?) (?:in|after)|server requested) ~?((?:{_PART},? ?)+)",
    re.IGNORECASE,
)
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def is_outage_status(status: int) -> bool:
    """Return whether an HTTP status says that the same request may succeed later."""
    return status in (408, 429) or status >= 500


def downtime_in(text: str) -> Downtime | None:
    """Return the outage that an error's text reports, if it does. A status decides before words."""
    text = text[:_LONGEST_READ]
    status = _STATUS.search(text)
    is_outage = is_outage_status(int(status[1])) if status else _OUTAGE.search(text)
    if not is_outage:
        return None
    return Downtime.lasting(delay_in(text))


def delay_in(text: str) -> float | None:
    """Return the seconds that a text says to wait, as in "try again in 1h 20m"."""
    delay = _DELAY.search(text[:_LONGEST_READ])
    if delay is None:
        return None
    parts = re.findall(_PART, delay[1].lower())
    return sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)


def sentence(error: object) -> str:
    """Return the words in a provider's error, on one line, however they are wrapped."""
    match error:
        case [first, *_]:
            return sentence(first)
        case {"error": inner} | {"message": inner} if inner:
            return sentence(inner)
        case str() if error:
            return " ".join(_unwrapped(error[:_LONGEST_READ]).split())
    return str(error or "no reason given")


def _unwrapped(text: str) -> str:
    """Replace the JSON error that is embedded in a text with its sentence."""
    start = text.find("{")
    if start < 0:
        return text
    try:
        body, end = json.JSONDecoder().raw_decode(text, start)
    except (ValueError, RecursionError):
        return text
    return text[:start] + sentence(body) + text[end:]
