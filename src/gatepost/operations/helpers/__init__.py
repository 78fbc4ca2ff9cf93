"""The operations for helpers and peers."""
