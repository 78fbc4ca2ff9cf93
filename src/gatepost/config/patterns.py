"""Settings that select paths by gitignore patterns."""

import re
from collections.abc import Collection, Iterable

_PLAIN = r"!?[./]*[\w*][\w*/.-]*"


def matching(patterns: Collection[str], paths: Iterable[str]) -> list[str]:
    """Return the paths that the patterns select."""
    if not patterns:
        return []
    from pathspec import GitIgnoreSpec  # slow to import

    return list(filter(GitIgnoreSpec.from_lines(patterns).match_file, paths))


def require_valid(patterns: Iterable[str]) -> None:
    """Raise ValueError for a broken pattern.

    Git passes over one. Here that would skip a check, or leave a path unprotected.
    """
    for pattern in patterns:
        try:
            if not re.fullmatch(_PLAIN, pattern):
                matching([pattern], ())
        except (ValueError, re.error):
            raise ValueError(f"`{pattern}` is not a gitignore pattern") from None
