"""What git is configured to do: its commands, hooks and attributes."""
