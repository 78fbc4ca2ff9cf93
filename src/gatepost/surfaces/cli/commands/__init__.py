"""Commands that are no operation because they start a surface. Each module has a click `command`."""
