"""`python hold_at_effect.py N COMMAND ARGS...` runs `gatepost ARGS...`, and COMMAND after its Nth effect.

An effect is a write to the ledger, or a git command that changes something. `kill -KILL $PPID` is a
crash there.
"""

import itertools
import subprocess
import sys

from gatepost.git import Git
from gatepost.ledger import Database
from gatepost.surfaces.cli import main

GIT_EFFECTS = {
    "checkout",
    "commit-tree",
    "fetch",
    "gatepost-advance",
    "hash-object",
    "push",
    "update-ref",
    "worktree",
}
point = int(sys.argv.pop(1))
command = sys.argv.pop(1)
effects = itertools.count(1)


def counted(function, is_effect):
    def wrapper(self, *args, **options):
        result = function(self, *args, **options)
        if is_effect(self, *args) and next(effects) == point:
            subprocess.run(command, shell=True, capture_output=True)
        return result

    return wrapper


Git.attempt = counted(
    Git.attempt, lambda _, *args: GIT_EFFECTS.intersection(args) and "list" not in args
)
Database.execute = counted(Database.execute, lambda self, sql, *_: sql == "COMMIT")
main()
