"""Putting a judged commit on the target, or on a branch for review.

`integration.py` writes the intent and the outcome, and `delivery.py` does the effect in between:
`push.py` runs `pre_push/`, then `lfs.py`, then git. For a review branch `proposal.py` leads:
`shared_branch.py` keeps other people's commits, and `request.py` opens the request.
`late_pushes.py` corrects the record of a push that arrived after all.
"""
