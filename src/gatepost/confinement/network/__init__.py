"""What a run reaches beyond its own loopback.

`destinations` says what is allowed. `gateway` answers a run's connections, in threads of the
process that started it: on a forwarded port by passing them on, and otherwise as an HTTP proxy,
which is `proxy`. `upstream` makes the connection onwards, through the person's proxy if they have
one.
"""
