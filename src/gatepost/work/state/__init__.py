"""What the work gate remembers, and the pure rules by which that changes."""
