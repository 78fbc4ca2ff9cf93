"""The types of the landing gate: goals, their history, and the nodes of a fleet."""
