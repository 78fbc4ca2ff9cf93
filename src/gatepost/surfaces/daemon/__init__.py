"""The one process for each user that answers hooks. `hook_client.py` starts it, and describes the protocol."""
