"""The views for the action gate and live sessions."""
