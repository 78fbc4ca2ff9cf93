from concurrent.futures import ThreadPoolExecutor

import pytest

from gatepost.app.landing import landing_gate
from gatepost.landing.attest import log, store
from gatepost.landing.publish.push import push

pytestmark = pytest.mark.one_machine


def test_machines_that_publish_at_once_lose_no_statement(landing_repo, repo, tmp_path):
    base = landing_repo.govern(remote=True)

    def publish(machine):
        clone = landing_repo.remote.clone(tmp_path / f"machine-{machine}")
        clone.git("config", "gatepost.target", "main")
        context = landing_gate(clone.app())
        for number in range(2):
            log.append(context.clone.git, f"{machine} {number}".encode(), "Attest")
            assert push(context, base, None, before=list, note=print).accepted == {log.LOG}

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(publish, range(4)))
    assert len(store.fetch(repo.app().git, "origin", "main")) == 8
    refs = landing_repo.remote.git("for-each-ref", "--format=%(objecttype)", "refs/gatepost")
    assert refs == "commit"


def test_a_landing_brings_its_statement_although_the_remotes_log_is_ahead(landing_repo, repo):
    landing_repo.govern(remote=True)
    log.append(landing_repo.remote.app().git, b"theirs", "Attest")
    repo.branch("feature", {"a": ""})
    assert landing_repo.land("feature").error is None
    assert len(store.local_statements(landing_repo.remote.app().git)) == 2


def test_a_remote_that_refuses_the_log_fails_no_landing_and_gets_it_later(landing_repo, repo):
    landing_repo.govern(remote=True)
    remote = landing_repo.remote
    remote.write({"hooks/pre-receive": "#!/bin/sh\n! grep -q refs/gatepost/\n"})
    commit = repo.branch("first", {"a": ""})
    (status,) = landing_repo.land("first").goals
    assert landing_repo.tip == commit
    assert "did not take the signed statement" in status.notes[0]
    remote.write({"hooks/pre-receive": None})
    repo.branch("second", {"b": ""})
    landing_repo.land("second")
    assert len(store.local_statements(remote.app().git)) == 2
