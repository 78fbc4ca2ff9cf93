"""A clone's ledger: its goals, its work and its checkpoints."""
