"""Jobs that a release left in a fleet's queue."""

import json
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gatepost.core.text import to_json
from gatepost.landing.fleet.dispatch import FleetJob

QUEUED = json.loads(Path(__file__).with_name("0.1.0").joinpath("jobs.json").read_text())


def test_a_queued_job_reads_whole():
    for queued in QUEUED:
        stored = queued["payload"]
        written = json.loads(to_json(msgspec.convert(stored, FleetJob)))
        if "errand" in stored:
            written["errand"] = {key: written["errand"][key] for key in stored["errand"]}
        assert written == stored


def test_a_queued_errand_that_names_no_check_cannot_answer_for_one():
    jobs = [msgspec.convert(queued["payload"], FleetJob) for queued in QUEUED if queued["claim"]]
    assert jobs
    for job in jobs:
        asked_today = replace(job, errand=replace(job.errand, due=("tests",)))
        assert asked_today.claim not in {job.claim, *(queued["claim"] for queued in QUEUED)}
