"""The operations for setting Gatepost up, checking it and removing it."""
