"""The views for memory, guidance, skills and the web."""
