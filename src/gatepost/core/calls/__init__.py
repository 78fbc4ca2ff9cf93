"""The types of a live session: events, actions, their effects, and the port of each gate."""
