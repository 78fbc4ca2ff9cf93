"""Whether a failed request is sent again, and when."""

import random

from pydantic_ai import exceptions

from gatepost.core.provider_errors import delay_in, is_outage_status

# A provider that asks for a longer pause is having an outage, which is what fallbacks are for.
LONGEST_PAUSE = 120
_OUTAGES = (
    exceptions.ModelConnectionError,
    exceptions.ModelQuotaExceededError,
    exceptions.ModelRateLimitError,
    exceptions.ModelServerError,
    exceptions.ModelUnavailableError,
)


def pause_after(error: exceptions.ModelAPIError, attempt: int, retries: int) -> float | None:
    """Return the seconds to wait after an attempt, counted from 0, or None to give up."""
    if attempt >= retries or not _may_pass(error):
        return None
    delay = stated_delay(error)
    if delay is not None:
        return delay if delay <= LONGEST_PAUSE else None
    doubling = 2.0 ** min(attempt, 6)
    if _status(error) == 429:
        # Quotas are by the minute, so the usual four retries span a whole one.
        return min(4 * doubling, 60) * random.uniform(1, 1.25)
    return min(0.5 * doubling, 30) * random.uniform(0.75, 1)


def stated_delay(error: exceptions.ModelAPIError) -> float | None:
    """Return the seconds that the provider said to wait, in a header or in words."""
    if error.retry_after is not None:
        return error.retry_after
    return delay_in(str(error))


def is_outage(error: exceptions.ModelAPIError) -> bool:
    """Return whether an error would meet any request to this model, until it passes."""
    return isinstance(error, _OUTAGES) or is_outage_status(_status(error))


def _may_pass(error: exceptions.ModelAPIError) -> bool:
    """Return whether the same request may succeed within minutes."""
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return False
    was_empty = isinstance(error, exceptions.ModelEmptyResponseError)
    return is_outage(error) or was_empty or _status(error) == 409


def _status(error: exceptions.ModelAPIError) -> int:
    return error.status_code if isinstance(error, exceptions.ModelHTTPError) else 0
