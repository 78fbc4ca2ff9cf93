"""Which of the values in the files that `.worktreeinclude` names are secrets.

Such a file also holds ports, modes and host names, which any change may repeat. So a value counts
only if its name says that it is a secret, if it is the password in a URL, or if it looks random.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from gatepost.checkouts.included import INCLUDE_FILE, included_paths
from gatepost.core.text import printable
from gatepost.project.clone import Clone
from gatepost.project.secret_scan import PrivateValue

_LARGEST_FILE = 256 * 1024
_INSTALLED = {"node_modules", ".venv", "venv", "vendor", "site-packages"}
_SOURCE_CODE = {
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".php",
    ".go",
    ".java",
    ".kt",
    ".swift",
    ".cs",
}
_SETTINGS_FILE = re.compile(r"env|secret|credential|token|\.key$|\.vars$", re.IGNORECASE)

_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]{1,100})["']?[ \t]*(?:=>|[=:])[ \t]*"""
    r"""(?:(?P<quote>["'])(?P<quoted>(?:\\.|[^\\\n])*?)(?P=quote)|(?P<bare>[^\s"'{\[]\S*))"""
)
_URL_PASSWORD = re.compile(r"://[^\s/:@]{0,100}:([^\s/@]{1,200})@")
_SECRET_WORD = re.compile(
    r".*(secrets?|passw(or)?d|passphrase|token|credentials?|apikey)|pass|pwd?"
)
_SECRET_KEY = re.compile(r"(secret|api|access|private|signing|encryption|master|auth|license)keys?")
_WEAK_WORD = re.compile(r"keys?|salt|pepper|auth")  # as also in SORT_KEY and AUTH_MODE
_DESCRIBING_WORD = re.compile(
    r"id|name|user(name)?|email|file|path|dir|host|endpoint|domain|issuer|audience|region|bucket|model|image|header"
    r"|type|mode|method|provider|backend|algorithm|prefix|version|sha\d*|commit|digest|checksum|ttl|expiry|lifetime|in"
)
_PUBLIC_WORDS = {"public", "publishable"}
_PLACEHOLDER = re.compile(
    r"(my|dev|test|local)?[-_]?(password|secret|postgres|mysql|admin|root)|development|production|staging|localhost"
    r"|disabled|optional|required|undefined|example|(change|replace)[-_]?(me|this).*|your[-_].*|x+|<.*>|\$\{.*|\$[A-Z_]+"
    r"|[.~]{0,2}/[a-z._/-]*",
    re.IGNORECASE,
)


def private_values(clone: Clone) -> list[PrivateValue]:
    """Return the secrets in the user's included files."""
    found: dict[str, PrivateValue] = {}
    for path in included_paths(clone):
        file = clone.root / path
        if _INSTALLED.intersection(path.split("/")) or file.stat().st_size > _LARGEST_FILE:
            continue
        text = file.read_text("utf-8-sig", errors="replace")
        for name, value in secrets_in(PurePosixPath(path), text):
            kind = printable(f"{name} from {path} (which {INCLUDE_FILE} names)")
            found.setdefault(value, PrivateValue(kind, value))
    return list(found.values())


def secrets_in(path: PurePosixPath, text: str) -> Iterator[tuple[str, str]]:
    """Yield what each secret in a file is called, and its value."""
    for password in _URL_PASSWORD.findall(text):
        if _could_be_a_password(password):
            yield "a password", password
    holds_settings = _SETTINGS_FILE.search(str(path)) is not None
    if len(text.split()) == 1 and "=" not in text.strip().rstrip("="):  # the file is one key
        if holds_settings and _looks_random(text):
            yield "the key", text.strip()
        return
    for match in _ASSIGNMENT.finditer(text):
        value = match["quoted"] or (match["bare"] if path.suffix not in _SOURCE_CODE else None)
        if value and _is_secret(match["name"], value, holds_settings=holds_settings):
            yield f"the value of {match['name']}", value


def _is_secret(name: str, value: str, *, holds_settings: bool) -> bool:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])", name)]
    if not words or _DESCRIBING_WORD.fullmatch(words[-1]) or _PUBLIC_WORDS.intersection(words):
        return False
    if holds_settings and _looks_random(value):
        return True
    if "://" in value or not _could_be_a_password(value):
        return False
    if _SECRET_WORD.fullmatch(words[-1]) or _SECRET_KEY.fullmatch("".join(words[-2:])):
        return True
    return _is_mixed(value) and any(
        _SECRET_WORD.fullmatch(word) or _WEAK_WORD.fullmatch(word) for word in words
    )


def _could_be_a_password(value: str) -> bool:
    shortest = 6 if _is_mixed(value) else 8
    return len(value) >= shortest and not _PLACEHOLDER.fullmatch(value)


def _looks_random(value: str) -> bool:
    runs = re.findall(r"[A-Za-z0-9]{16,}", value)
    return any(len(re.findall(r"\d+", run)) >= 3 and _is_mixed(run) for run in runs)


def _is_mixed(value: str) -> bool:
    return bool(re.search(r"[A-Za-z]", value) and re.search(r"\d", value))
