"""A host's own files: the parts that Gatepost puts there, and edits that keep all else."""
