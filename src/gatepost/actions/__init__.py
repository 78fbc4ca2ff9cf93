"""The action gate: may this tool call run?

One word stands for each step. `shell` turns an *action* into *effects*. Each effect gets a
*rating*, which says how much it matters here. The pipeline turns the ratings into one *decision*: a
*ruling* (allow, ask or deny), its reason, and what to do *instead*. `session` then sends the host a
*reply*.

Read pipeline.py first, then call.py for what it knows of a call, and analyser.py for how that is
gathered. rating/ rates effects, rules.py and allow_rules.py match the user's rules, judge/ puts an
unknown call to a model, and asking/ puts it to a person. log.py records each decision, and
replay.py and suggestions.py read that record.
"""
