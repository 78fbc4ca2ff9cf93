"""Noticing that Gemini CLI has summarised its history.

In 0.72, PreCompress fires before every turn and nothing fires afterwards, so only the transcript
tells.
"""

import os
from contextlib import suppress

# put in the model's mouth after a summary
_ACKNOWLEDGEMENT = b'"text":"Got it. Thanks for the additional context!"'
_MOST_BYTES = 16 * 1024 * 1024


class Transcripts:
    """Remembers how far each transcript has been read."""

    def __init__(self) -> None:
        self._read: dict[str, int] = {}

    def compressed(self, path: str) -> bool:
        """Return whether the history was summarised since the last look."""
        if os.path.isfile(path):
            with suppress(OSError), open(path, "rb") as transcript:
                transcript.seek(max(self._read.get(path, 0), os.path.getsize(path) - _MOST_BYTES))
                added = transcript.read()
                self._read[path] = transcript.tell()
                return _ACKNOWLEDGEMENT in added
        return False
