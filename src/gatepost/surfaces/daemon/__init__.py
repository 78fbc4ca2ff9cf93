"""The one process for each user that answers hooks.

`hook_client.py` starts it, and describes the protocol. Read `__main__.py`, which detaches, then
`server.py`, which has the socket, then `responder.py`, which answers one request.
"""
