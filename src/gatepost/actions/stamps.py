import os
from pathlib import Path

Stamp = tuple[int, int, int] | None


def stamp(path: Path | str) -> Stamp:
    """Changes whenever the file does. None where there is no file."""
    try:
        status = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
