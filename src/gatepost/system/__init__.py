"""Processes, locks, folders and credentials: what Gatepost needs of the operating system."""
