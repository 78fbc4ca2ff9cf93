"""Uploading Git LFS objects, which LFS's own pre-push hook cannot do without the user's credentials."""

from gatepost.landing.target import Target, contact
from gatepost.system import secrets


def upload_objects(target: Target, commit: str) -> str:
    """Send the objects that a commit's history needs. Return why that failed, if it did."""
    clone = target.clone
    if not any(key.startswith("filter.lfs.") for key, _ in clone.configuration()):
        return ""
    # Many machines have the filter for all repositories. Only one that uses it has a store.
    if not clone.lfs_store.is_dir():
        return ""
    done = contact(clone.git, "lfs", "push", "--", target.remote, commit)
    if not done.code:
        return ""
    parts = ["The Git LFS objects could not be uploaded.", done.text, done.stderr]
    return secrets.redact("\n".join(part for part in parts if part))
