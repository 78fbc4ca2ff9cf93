"""The shared words as types, and the ports that join the parts.

Read `calls/` for a tool call (`event`, `action`, `effect`, then `gate`), `goals/` for a landing,
and `hosts/` for what is known of a host. `agent` and `sandbox` are ports, and `error` has the
errors that users see. The other modules can be read as they are met.
"""
