"""The one process for each user that answers hooks. `hook.py` starts it, and describes the protocol."""
