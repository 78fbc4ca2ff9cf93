"""The agent programs that Gatepost hooks into: events in, replies out, and what to install.

A host is one line of `core/hosts/names.py` and one folder here, which holds:

- `host.toml`, its profile: every fact that is data. `core/hosts/profile.py` explains the keys.
- `hooks.py`, whose `HOST` is a `Host`: what to install, how to read an event, how to reply.
- `headless.py`, with `invocation` and `report`: how to run it for one prompt.
- where it has such things, `rules.py` to read its own rules, `helpers.py` to define helpers,
  and `transcripts.py` to read its past sessions.

A guest, which only runs a host's hooks, has `host.toml` and a `hooks.py` with a `GUEST`.

Read `dialect.py` and `host.py` first, and then one host's folder. `payload.py`, `tools.py` and
`replies.py` follow an event in and out. `settings/` edits a host's files, and `install/` decides
which edits to make.
"""
