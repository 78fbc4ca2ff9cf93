"""The views for seeing all three gates at once."""
