"""The work gate: was a change asked for, and are these the verified bytes?

A good order to read it in. Each line builds on the ones above.

    snapshot/, watch/   what a checkout holds, read afresh or kept up to date
    undo/               the snapshots around each call, and taking one back
    state/              what is remembered of works, sessions and calls
    refusals.py         every reason to say no, with the command to run next
    excludes.py         what git is told to ignore
    githook.py          having git call us before an agent's commit reaches a branch
    moves.py            keeping the records with a checkout that was renamed or copied
    checkout.py         one checkout with all of the above, which everything below is handed
    implicit.py         opening work at a session's first change
    target.py           working on the target branch itself
    evidence.py         which tree a work may commit
    calls/              what a tool call would do, and then whose the changes are
    guards/             the repository's conventions for a commit
    verify/             running the checks
    commits/            judging a commit
    commands/           what `gatepost work ...` does
    attention.py        the work that waits for the person
    gate.py             where a session's events come in
"""
