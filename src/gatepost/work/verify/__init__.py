"""Running a work's checks."""
