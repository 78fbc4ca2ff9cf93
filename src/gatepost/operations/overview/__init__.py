"""The operations for seeing all three gates at once."""
