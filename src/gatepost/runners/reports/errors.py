"""What can be wrong with a report."""

CUT_OFF = "is cut off"
UNREADABLE = "cannot be read"


class BadReport(Exception):
    """A report is not whole. The message follows the words "a report that"."""
