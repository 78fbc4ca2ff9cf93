"""Letting a confined process run git beside Git LFS, whose filter writes to its store even for `git status`."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from gatepost.git.config.commands import as_file


class LfsStore(Struct, frozen=True):
    git_directory: Path
    path: Path


@contextmanager
def scratch_store(store: LfsStore | None, env: Mapping[str, str]) -> Iterator[Mapping[str, str]]:
    """Yields `env` with a throwaway store that links to the real one's objects. Other repositories keep their own."""
    if store is None or not (store.path / "objects").is_dir():
        yield env
        return
    with tempfile.TemporaryDirectory(prefix="gatepost-lfs-", ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        for file in store.path.glob("objects/*/*/*"):
            link = scratch / file.relative_to(store.path)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(file)
        config = scratch / "config"
        config.write_bytes(os.fsencode(as_file([("lfs.storage", name)])))
        pattern = re.sub(r"[*?[\\]", r"\\\g<0>", str(store.git_directory))
        includes = [
            f"{_quote(f'includeIf.gitdir:{pattern}{end}.path')}={_quote(str(config))}"
            for end in ("", "/")
        ]
        # This is how git passes `-c` on. Hosts withhold GIT_CONFIG_KEY_0 from their shells, for the word KEY.
        parameters = " ".join([env.get("GIT_CONFIG_PARAMETERS", ""), *includes])
        yield {**env, "GIT_CONFIG_PARAMETERS": parameters.strip()}


def _quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
