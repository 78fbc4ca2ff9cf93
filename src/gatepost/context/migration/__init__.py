"""Migration from GedPi.

Its sources are only read, and nothing in them is taken for an approval. Start at `phases`.
"""
