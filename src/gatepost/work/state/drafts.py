"""A plan's draft, and whether the person has accepted exactly that."""

import os
from pathlib import Path

from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.work.state.records import PlanReview, Work

MAX_BYTES = 200_000
_LARGEST_FILE = 3 * MAX_BYTES  # a line break can take two bytes
_AGAIN = 'gatepost work plan "TEXT"'


def tidy(text: str) -> str:
    """Return a plan's text in the form that saving and reading it does not change.

    Otherwise no acceptance could ever match the draft.
    """
    plain = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").strip()
    content = plain.encode(errors="backslashreplace")
    if len(content) > MAX_BYTES:
        raise _too_long()
    return content.decode()


def read(file: Path) -> str:
    """Return the plan in a file, which is empty where there is no such file."""
    if not os.path.isfile(file):
        return ""
    if file.stat().st_size > _LARGEST_FILE:
        raise _too_long()
    try:
        return tidy(file.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        message = f"{file} is not saved as UTF-8."
        raise GatepostError("plan-unreadable", message, _AGAIN, Exit.USAGE) from None


def _too_long() -> GatepostError:
    return GatepostError(
        "plan-too-long", f"A plan may have {MAX_BYTES:,} bytes at most.", _AGAIN, Exit.USAGE
    )


def text_of(work: Work) -> str:
    return read(Path(work.plan.draft)) if work.plan else ""


def is_accepted(work: Work) -> bool:
    """Return whether the person has accepted the work's draft as it now reads."""
    if work.plan is None or work.plan.acceptance is None:
        return False
    return work.plan.acceptance.text == text_of(work)


def review_of(work: Work | None, text: str) -> PlanReview | None:
    """Return the review that a work has of exactly this plan."""
    if work and work.plan and work.plan.review and work.plan.review.digest == digest(text):
        return work.plan.review
    return None
