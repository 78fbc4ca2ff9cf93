"""From a request to a commit, written by agents."""
