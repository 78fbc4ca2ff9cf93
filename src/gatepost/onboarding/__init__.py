"""Setting a clone up: what `gatepost init` proposes, writes and tries."""
