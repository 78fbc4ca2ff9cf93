"""The operations for the action gate and live sessions."""
