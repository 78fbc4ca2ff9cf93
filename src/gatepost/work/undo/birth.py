"""When a file was created. A rename keeps that time, and a copy or an unpacked archive does not."""

import ctypes
import os
import struct
import sys
from pathlib import Path

# From statx(2), which Python does not wrap.
_AT_FDCWD = -100
_AT_SYMLINK_NOFOLLOW = 0x100
_STATX_BTIME = 0x800
_STATX_SIZE = 256
_MASK_AND_BTIME = struct.Struct("=I76xqI")


def birth_time(path: Path) -> float | None:
    """Return the time at which a file or link was created, or None where the system does not keep it."""
    if sys.platform == "darwin":
        return os.lstat(path).st_birthtime
    statx = getattr(ctypes.CDLL(None), "statx", None)
    result = ctypes.create_string_buffer(_STATX_SIZE)
    if statx is None or statx(_AT_FDCWD, bytes(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, result):
        return None
    mask, seconds, nanoseconds = _MASK_AND_BTIME.unpack_from(result)
    return float(seconds + nanoseconds / 1e9) if mask & _STATX_BTIME else None
