import time

from gatepost.ledger.user.database import UserLedger


def test_one_run_removes_every_expired_decision_and_no_other(repo):
    insert = "INSERT INTO decisions (at, session, ruling, entry) VALUES (?, 'one', 'allow', '{}')"
    with UserLedger(repo.app().places) as ledger:
        with ledger.database.transaction():
            for at in [*[0] * 5000, time.time()]:
                ledger.database.execute(insert, [at])
        repo.gatepost("gc")
        assert ledger.database.query("SELECT id FROM decisions") == [(5001,)]
