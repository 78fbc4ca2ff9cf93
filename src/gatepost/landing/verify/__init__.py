"""Building a candidate, running its checks and having it reviewed."""
