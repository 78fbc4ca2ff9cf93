"""The script that swaps files into a checkout: it does every rename of a plan, or takes back those that it did.

It runs as a process of its own, so that it comes to one of those two ends even if Gatepost is
killed meanwhile. Every landing waits for it to start, so it imports next to nothing.
"""

import marshal
import os
import sys

# The exit code when someone else was at work in the checkout, and a new plan may succeed.
CHANGED = 3

Mark = tuple[int, ...] | None
# source, destination, and for a source in the checkout what it must still be
Rename = tuple[str, str, Mark]


class Changed(Exception):
    """The checkout is no longer as the plan expects."""


def mark_of(status: os.stat_result) -> Mark:
    return status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns


def mark(path: str | os.PathLike[str]) -> Mark:
    """Return what tells this version of a file or link from any other, or None where there is none."""
    try:
        return mark_of(os.lstat(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def carry_out(
    renames: list[Rename],
    unchanged: dict[str, Mark],
    index: tuple[str, str] | None,
    last: list[str],
) -> None:
    """Rename the files, run the command `last`, and put a new index in place.

    `index` is the new one and the old.
    """
    done: list[tuple[str, str]] = []
    lock = _lock_index(*index) if index else None
    try:
        for path, expected in unchanged.items():
            if mark(path) != expected:
                raise Changed(f"{path} changed meanwhile.")
        for source, destination, expected in renames:
            if _rename(source, destination, expected):
                done.append((source, destination))
        if last and os.waitpid(os.posix_spawnp(last[0], last, os.environ), 0)[1]:
            raise OSError(f"`{' '.join(last[:2])}` failed.")
    except BaseException:
        try:
            for source, destination in reversed(done):
                os.rename(destination, source)
        finally:
            if lock:
                os.unlink(lock)
        raise
    if index and lock:
        os.rename(lock, index[1])


def _lock_index(new: str, old: str) -> str:
    """Take git's lock on the index, which is the file that will replace it."""
    lock = f"{old}.lock"
    try:
        descriptor = os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
    except FileExistsError:
        raise Changed(f"Another git process holds {lock}") from None
    try:
        with open(descriptor, "wb") as copy, open(new, "rb") as original:
            copy.write(original.read())
        status = os.stat(new)
        os.chmod(lock, status.st_mode)
        os.utime(lock, ns=(status.st_atime_ns, status.st_mtime_ns))
    except OSError:
        os.unlink(lock)
        raise
    return lock


def _rename(source: str, destination: str, expected: Mark) -> bool:
    if os.path.lexists(destination):
        raise Changed(f"{destination} appeared meanwhile.")
    if expected:
        if not os.path.lexists(source):  # where case is ignored, it has gone under its other name
            return False
        is_folder = os.path.isdir(source) and not os.path.islink(source)
        changed = bool(os.listdir(source)) if is_folder else mark(source) != expected
        if changed:
            raise Changed(f"{source} changed meanwhile.")
    os.rename(source, destination)
    return True


def _remove_empty(folders: list[str]) -> None:
    for folder in folders:
        try:
            os.rmdir(folder)
        except OSError:
            continue  # it holds something else


def main(plan_file: str) -> int:
    with open(plan_file, "rb") as file:
        renames, unchanged, index, last, emptied = marshal.load(file)
    try:
        carry_out(renames, unchanged, index, last)
    except (Changed, OSError) as error:
        sys.stderr.write(f"{error}\n")
        return CHANGED if isinstance(error, Changed) else 1
    _remove_empty(emptied)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
