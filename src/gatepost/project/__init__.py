"""An initialised clone, its checks and the scan for secrets, which the work and landing gates share."""
