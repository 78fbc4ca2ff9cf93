"""What the `gatepost work` commands do."""
