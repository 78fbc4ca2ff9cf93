"""Whether a failed request is sent again, and when."""

import random

from pydantic_ai import exceptions

# A provider that asks for a longer pause is having an outage, which is what fallbacks are for.
LONGEST_PAUSE = 120
_PASSING = (
    exceptions.ModelConnectionError,
    exceptions.ModelEmptyResponseError,
    exceptions.ModelRateLimitError,
    exceptions.ModelServerError,
    exceptions.ModelUnavailableError,
)


def pause_after(error: exceptions.ModelAPIError, attempt: int, retries: int) -> float | None:
    """Return the seconds to wait after an attempt, counted from 0, or None to give up."""
    if attempt >= retries or not _may_pass(error):
        return None
    if error.retry_after is not None:
        return error.retry_after if error.retry_after <= LONGEST_PAUSE else None
    return min(0.5 * 2.0 ** min(attempt, 6), 30) * random.uniform(0.75, 1)


def _may_pass(error: exceptions.ModelAPIError) -> bool:
    if isinstance(error, exceptions.ModelQuotaExceededError):
        return False
    status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else 0
    return isinstance(error, _PASSING) or status in (408, 409, 429) or status >= 500
