"""A plan's draft, and whether the person has accepted exactly that."""

import codecs
import time
from pathlib import Path

from msgspec.structs import replace

from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.core.files import replace_file
from gatepost.work.records import Acceptance, Plan, Review, Work
from gatepost.work.snapshot import Snapshot
from gatepost.work.workplace import Workplace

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


def drafted(place: Workplace, work: Work, text: str, file: Path | None, by: str) -> Work:
    """The draft is the file that it came from, so that an edit there voids its acceptance; or else a file of ours."""
    if file is None and text == text_of(work):
        return work
    if file is None or read(file) != text:
        file = place.clone.state / "plans" / f"{work.id}.md"
        replace_file(file, f"{text}\n".encode())
    plan = replace(work.plan, draft=str(file)) if work.plan else Plan(str(file))
    return place.books.save(replace(work, plan=plan), by, "drafted a plan")


def accepted(place: Workplace, work: Work, text: str, now: Snapshot) -> Work:
    assert work.plan
    plan = replace(work.plan, acceptance=Acceptance(text, time.time()))
    return place.books.save(replace(work, plan=plan, baseline=now), "person", f"accepted plan {digest(text)[:12]}")
