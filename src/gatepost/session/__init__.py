"""Where a host's event meets the gates.

An event enters in sessions.py. steering.py may answer it for the person. Otherwise event_context.py
gathers its session, workspace and gates, and tool_call.py or other_events.py answers it. tracker.py
knows which session and process an event comes from, and role_gate.py is the way in for the agents
that Gatepost starts.
"""
