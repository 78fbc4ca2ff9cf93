"""Shell text as a tree that bash would agree with."""
