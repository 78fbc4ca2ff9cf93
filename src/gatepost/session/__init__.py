"""Where a host's event meets the gates. It enters in sessions.py, and tool_call.py has the order for a call."""
