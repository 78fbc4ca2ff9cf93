"""Working out how much a call matters in its workspace."""
