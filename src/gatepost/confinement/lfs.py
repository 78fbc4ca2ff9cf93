"""Letting a confined process run git beside Git LFS, whose filter writes to its store even for `git status`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from gatepost.git.config.commands import as_file


class LfsStore(Struct, frozen=True):
    git_directory: Path
    path: Path

    @property
    def objects(self) -> Path:
        return self.path / "objects"


def with_scratch_store(store: LfsStore, scratch: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Make a throwaway store that links to the real one's objects, and return its variables.

    Other repositories keep their own stores.
    """
    scratch.mkdir()
    for file in store.objects.glob("*/*/*"):
        link = scratch / file.relative_to(store.path)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file)
    config = scratch / "config"
    config.write_bytes(os.fsencode(as_file([("lfs.storage", str(scratch))])))
    pattern = re.sub(r"[*?[\\]", r"\\\g<0>", str(store.git_directory))
    includes = [
        f"{_quote(f'includeIf.gitdir:{pattern}{end}.path')}={_quote(str(config))}"
        for end in ("", "/")
    ]
    # This is how git passes `-c` on. Hosts withhold GIT_CONFIG_KEY_0 from their shells, for the
    # word KEY.
    parameters = " ".join([env.get("GIT_CONFIG_PARAMETERS", ""), *includes])
    return {"GIT_CONFIG_PARAMETERS": parameters.strip()}


def _quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"
