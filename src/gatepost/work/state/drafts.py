"""A plan's draft, and whether the person has accepted exactly that."""

import codecs
from pathlib import Path

from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.work.state.records import Review, Work

MAX_BYTES = 200_000
_AGAIN = 'gatepost work plan "TEXT"'


def tidy(text: str) -> str:
    if len(text.encode(errors="replace")) > MAX_BYTES:
        raise GatepostError("plan-too-long", f"A plan may have {MAX_BYTES:,} bytes at most.", _AGAIN, Exit.USAGE)
    return text.replace("\r\n", "\n").strip()


def read(file: Path) -> str:
    """Empty where there is no such file."""
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        content = stream.read(2 * MAX_BYTES + 4)
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return tidy(content.decode("utf-16" if wide else "utf-8-sig"))
    except UnicodeDecodeError:
        raise GatepostError("plan-unreadable", f"{file} is not saved as UTF-8.", _AGAIN, Exit.USAGE) from None


def text_of(work: Work) -> str:
    return read(Path(work.plan.draft)) if work.plan else ""


def is_accepted(work: Work) -> bool:
    acceptance = work.plan.acceptance if work.plan else None
    return acceptance is not None and acceptance.text == text_of(work)


def review_of(work: Work | None, text: str) -> Review | None:
    review = work.plan.review if work and work.plan else None
    return review if review and review.digest == digest(text) else None
