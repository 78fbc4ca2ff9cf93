"""The files of a checkout, as against its index."""
