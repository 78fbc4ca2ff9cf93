"""Each helper's folder in the cache, which holds its calls and its side files."""

import shutil
from pathlib import Path

from gatepost.helpers.store import HelperStore
from gatepost.system.places import Places


def folder_of(places: Places, store: HelperStore, helper_id: str) -> Path:
    """Return a helper's folder, and delete those of helpers that the ledger no longer keeps."""
    folders = places.cache / "helpers"
    for folder in folders.glob("h-*"):
        if not store.helpers.latest(id=folder.name):
            shutil.rmtree(folder, ignore_errors=True)
    return folders / helper_id
