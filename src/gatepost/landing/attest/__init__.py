"""Signed statements of what landed, and their audit.

To write one: `statement.py`, `envelope.py`, `keys.py`, `signing.py`, `log.py`. To believe one:
`store.py`, `scope.py`, `audit.py`. `keyring.py` changes the list of trusted keys.
"""
