"""Building a candidate, running its checks and having it reviewed.

`build.py` makes the commit, with `merging.py` and `squash.py`. `diff_analysis/` and `gitlinks.py`
find what code can tell about it. `run_checks.py` runs the checks, and `review.py` gets the verdict.
"""
