"""The commit guards. They are the same in every mode, and can refuse or fix but never allow."""
