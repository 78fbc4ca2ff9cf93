"""The operations for upkeep, notices and remote control."""
