"""Building a candidate, running its checks and having it reviewed.

`build.py` makes the commit, with `merging.py` and `squash.py`. `diff_analysis/` and `gitlinks.py`
find what code can tell about it. `run_checks.py` runs the checks, and `review.py` gets the verdict.

`observation/` finds what a change does to the tests, by running them through `suite_runs.py`.
`suspects.py` runs only the tests that failed in a batch. For a change that comes back,
`earlier_review.py` has what the reviewer is told, and `rereading.py` what a person has yet to read.
"""
