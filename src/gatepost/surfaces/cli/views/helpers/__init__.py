"""The views for helpers and peers."""
