"""The action gate: may this tool call run?"""
