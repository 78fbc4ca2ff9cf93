"""Signed statements of what landed, and their audit.

To write one: `statement.py`, `envelope.py`, `keys.py`, `signing.py`, `log.py`. To believe one:
`store.py`, `scope.py`, `audit.py`. `merge_detection.py` knows a change again after a forge has
rewritten it, and `keyring.py` changes the list of trusted keys.
"""
