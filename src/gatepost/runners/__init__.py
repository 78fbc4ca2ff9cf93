"""Results for each test, from the runner behind a check.

A check's command stays as it is, with its scripts, wrappers and builds. `known` finds which runners
it ends in. `attachment` then puts a few small programs, those of `attached/`, in the way of its
start: they ask the outermost runner for a report, and can make it run only chosen tests. `reports`
reads what it wrote, as untrusted input, into the `results`. `running` does all of that for a check.

A runner is a table in `known.toml`, whose keys `config/runners.py` explains.
"""
