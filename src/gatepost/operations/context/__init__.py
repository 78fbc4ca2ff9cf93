"""The operations for memory, guidance, skills and the web."""
