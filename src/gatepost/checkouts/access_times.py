"""Telling which files a command has read, by their access times.

Even under `relatime`, the usual mount option, the first read after a time was zeroed is recorded.
"""

import os
import stat
import tempfile
import time
from pathlib import Path


def mark_unread(path: Path | bytes, modified_ns: int) -> None:
    """Zero the access time of a file, link or folder, and set its time of modification."""
    os.utime(path, ns=(0, modified_ns), follow_symlinks=False)


def was_read(path: Path | bytes) -> bool:
    """Return whether something marked as unread has since been read, hard-linked or taken away."""
    try:
        status = os.lstat(path)
    except OSError:
        return True
    is_linked = status.st_nlink > 1 and not stat.S_ISDIR(status.st_mode)
    return status.st_atime_ns != 0 or is_linked


def records_reads(folder: Path) -> bool:
    """Return whether a folder's file system records the reads of both files and folders.

    One that is mounted with `noatime` or `nodiratime` does not.
    """
    with tempfile.TemporaryDirectory(dir=folder) as name:
        probe = Path(name)
        file = probe / "file"
        file.write_bytes(b"x")
        for path in (probe, file):
            mark_unread(path, time.time_ns())
        os.listdir(probe)
        file.read_bytes()
        return was_read(probe) and was_read(file)
