"""Pushing a judged commit, with the user's pre-push hook as the base has it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from gatepost import secrets
from gatepost.core.stop import Stop
from gatepost.git import Git
from gatepost.landing.gate import Gate
from gatepost.landing.target import contact


class Pushed(Struct, frozen=True):
    accepted: frozenset[str]
    declined: frozenset[str]  # by the remote itself, as against a broken connection or a stale lease
    complaint: str
    broken: bool  # git never got an answer


def push(gate: Gate, base: str, updates: Sequence[str], *, lease: str, before: Callable[[], object]) -> Pushed:
    """`lease` is REF:EXPECTED for the one ref that moves. The others are new, and never forced.

    `before` is called at the last moment, and may raise to prevent the push.
    """
    options = ["--porcelain", "--no-follow-tags", "--recurse-submodules=no"]
    with _hooked(gate, base) as (git, settings):
        before()
        leasing = [f"--force-with-lease={lease}"] if lease else []
        done = contact(
            git, *settings, "push", *options, *leasing, "--", gate.target.remote, *updates, hooks=bool(settings)
        )
    lines = [line.split("\t") for line in done.text.splitlines() if line.count("\t") == 2]
    outcomes = [(flag, refs.partition(":")[2], summary) for flag, refs, summary in lines]
    refusals = [f"{ref}: {summary}" for flag, ref, summary in outcomes if flag == "!"]
    return Pushed(
        frozenset(ref for flag, ref, _ in outcomes if flag != "!"),
        frozenset(ref for _, ref, summary in outcomes if summary.startswith("[remote rejected]")),
        secrets.redact("\n".join([*refusals, done.stderr]).strip()),
        broken=done.code > 1 or any(summary.startswith("[remote failure]") for _, _, summary in outcomes),
    )


@contextmanager
def _hooked(gate: Gate, base: str) -> Iterator[tuple[Git, list[str]]]:
    """A hook reads the checkout that it runs in, and the user's may be on the candidate. No settings: no hook."""
    clone = gate.clone
    folder = Path(os.path.expanduser(clone.settings.get("core.hookspath", clone.common / "hooks")))
    if folder.is_relative_to(clone.root) and not folder.is_relative_to(clone.common):
        folder = folder.relative_to(clone.root)
    configured = any(key.startswith("hook.") and value == "pre-push" for key, value in clone.settings.items())
    if folder.is_absolute() and not (folder / "pre-push").exists() and not configured:
        yield clone.git, []
        return
    with gate.checkouts.borrow("push") as checkout:
        gate.checkouts.prepare(checkout, base, gate.policy, Stop(), base)
        # A remote given as a relative path is relative to the user's checkout.
        url = clone.git.text("remote", "get-url", "--push", gate.target.remote)
        located = ["-c", f"url.{clone.root / url}.insteadOf={url}"] if url.startswith(".") else []
        yield checkout.git, ["-c", f"core.hooksPath={folder}", *located]
