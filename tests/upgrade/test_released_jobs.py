"""A fleet is upgraded node by node, so a release's workers and today's take each other's jobs."""

import json
from pathlib import Path

import msgspec
import pytest

from gatepost.core.text import to_json
from gatepost.landing.fleet.dispatch import FleetJob


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_queued_job_reads_and_writes_the_same_and_keeps_its_claim(release):
    for queued in json.loads(Path(__file__).with_name(release).joinpath("jobs.json").read_text()):
        job = msgspec.convert(queued["payload"], FleetJob)
        assert json.loads(to_json(job)) == queued["payload"]
        assert (job.claim if job.errand else None) == queued["claim"]
