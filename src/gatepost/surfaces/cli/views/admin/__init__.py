"""The views for upkeep, notices and remote control."""
