"""A plan's draft, and whether the person has accepted exactly that."""

import codecs
import os
from pathlib import Path

from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.work.state.records import PlanReview, Work

MAX_BYTES = 200_000
_LARGEST_FILE = 5 * MAX_BYTES  # a line break can take four bytes
_AGAIN = 'gatepost work plan "TEXT"'


def tidy(text: str) -> str:
    """The same again after it has been saved and read, or no acceptance could ever match the draft."""
    content = (
        text.replace("\ufeff", "")
        .replace("\r\n", "\n")
        .replace("\r", "\n")
        .strip()
        .encode(errors="backslashreplace")
    )
    if len(content) > MAX_BYTES:
        raise _too_long()
    return content.decode()


def read(file: Path) -> str:
    """Empty where there is no such file."""
    if not os.path.isfile(file):
        return ""
    if file.stat().st_size > _LARGEST_FILE:
        raise _too_long()
    content = file.read_bytes()
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return tidy(content.decode("utf-16" if wide else "utf-8"))
    except UnicodeDecodeError:
        raise GatepostError(
            "plan-unreadable", f"{file} is not saved as UTF-8.", _AGAIN, Exit.USAGE
        ) from None


def _too_long() -> GatepostError:
    return GatepostError(
        "plan-too-long", f"A plan may have {MAX_BYTES:,} bytes at most.", _AGAIN, Exit.USAGE
    )


def text_of(work: Work) -> str:
    return read(Path(work.plan.draft)) if work.plan else ""


def is_accepted(work: Work) -> bool:
    acceptance = work.plan.acceptance if work.plan else None
    return acceptance is not None and acceptance.text == text_of(work)


def review_of(work: Work | None, text: str) -> PlanReview | None:
    review = work.plan.review if work and work.plan else None
    return review if review and review.digest == digest(text) else None
