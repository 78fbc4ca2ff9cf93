"""The programs that run inside a check, to get a report from its runner.

This folder is copied to where a confined check can read it. Its Python files use only the standard
library, and run on the project's own interpreter, from 3.8 on.
"""
