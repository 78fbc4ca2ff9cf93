"""Google's Application Default Credentials, read again whenever they are rotated."""

import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import google.auth
from google.auth.exceptions import GoogleAuthError, TransportError
from google.auth.transport.requests import Request
from msgspec import Struct

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


class Access(Struct, frozen=True):
    """What a request needs to reach Google Cloud."""

    headers: dict[str, str]
    project: str


class NoAccess(Exception):
    """The credentials gave no token. `passing` says whether another try may succeed."""

    def __init__(self, error: Exception) -> None:
        self.passing = isinstance(error, TransportError) or getattr(error, "retryable", False)
        cause = str(error.args[0] if error.args else error).rstrip(".")
        super().__init__(f"Google's default credentials gave no token: {cause}.")


class GoogleCredentials:
    """The credentials of one file, shared between threads."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._content = b""
        self._loaded: tuple[Any, str | None] | None = None

    def access(self, *, afresh: bool) -> Access:
        """Return a valid token. `afresh` replaces one that a server refused although it looks
        valid.
        """
        with self._lock:
            try:
                credentials, project = self._current(afresh)
                if not credentials.valid:
                    credentials.refresh(Request())
            except (GoogleAuthError, OSError, ValueError) as error:
                raise NoAccess(error) from error
            headers: dict[str, str] = {}
            credentials.apply(headers)
            return Access(headers, project or credentials.quota_project_id or "")

    def _current(self, afresh: bool) -> tuple[Any, str | None]:
        content = self._file.read_bytes() if self._file.exists() else b""
        if afresh or self._loaded is None or content != self._content:
            self._loaded = google.auth.default(scopes=_SCOPES)
            self._content = content
        return self._loaded


def credentials_for(env: Mapping[str, str]) -> GoogleCredentials:
    """Return the credentials that Google's libraries would find in this environment."""
    gcloud = Path(env.get("CLOUDSDK_CONFIG") or Path(env.get("HOME", ""), ".config/gcloud"))
    usual = gcloud / "application_default_credentials.json"
    return _shared(Path(env.get("GOOGLE_APPLICATION_CREDENTIALS") or usual))


@cache
def _shared(file: Path) -> GoogleCredentials:
    return GoogleCredentials(file)
