"""The commit guards. They are the same in every mode, and can refuse or fix but never allow.

commit.py runs them on a finished commit, and gate.py before a call. The guards themselves are in
rules.py, content.py, hooks.py, accounts.py, organisation.py and reflection.py. fixes.py has what
they put right by themselves, and detect.py tells which of them a repository already follows.
"""
