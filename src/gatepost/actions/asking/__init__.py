"""Bringing a question to the person, and remembering the answer."""
