"""The reflection pause: a reader who has seen nothing of the session sets a change beside its purpose."""

from pathlib import Path

from gatepost.config import POLICY_FILE, Policy
from gatepost.core.agent import AgentFailed, Agents, Brief, PersonNeeded, Verdict
from gatepost.core.error import Problem
from gatepost.core.stop import Stop
from gatepost.core.text import edit_command, printable
from gatepost.git import PLAIN_DIFF
from gatepost.system import secrets
from gatepost.work.guards.fixes import declared
from gatepost.work.refusals import VERIFY
from gatepost.work.snapshot import Snapshots

ROLE = "reflector"
LONGEST_DIFF = 200_000


def unbound_problem(policy: Policy) -> Problem | None:
    if policy.guards.reflection and policy.binding(ROLE) is None:
        message = (
            f"[guards] reflection is on, and nothing fills the role `{ROLE}`. The person has to "
            f"bind [roles.{ROLE}]."
        )
        return Problem("reflection-unbound", message, edit_command(POLICY_FILE))
    return None


def reflect(
    snapshots: Snapshots,
    policy: Policy,
    agents: Agents,
    *,
    purpose: str,
    base: str | None,
    tree: str,
    stop: Stop,
) -> Problem | None:
    if not policy.guards.reflection:
        return None
    if unbound := unbound_problem(policy):
        return unbound
    start = snapshots.tree_of(base)
    snapshots.show_to_git(tree)
    if start == tree:
        return None
    diff = printable(
        snapshots.git.text(
            "diff-tree", "--patch", "--stat", "--find-renames", *PLAIN_DIFF, start, tree
        )
    )
    if len(diff) > LONGEST_DIFF:
        message = (
            f"The change is too large for one reading ({len(diff):,} characters of diff, against "
            f"{LONGEST_DIFF:,})."
        )
        return Problem(
            "reflection-too-large", f"{message} Stage and commit it in parts.", f"{VERIFY} --staged"
        )
    brief = Brief(
        role=ROLE,
        instructions=Path(__file__).with_suffix(".md").read_text("utf-8"),
        facts={
            "purpose": secrets.redact(purpose),
            "diff": secrets.redact(diff),
            "tooling": declared(policy.guards),
        },
        cwd=snapshots.root,
    )
    try:
        verdict = agents.run(brief, Verdict, stop).value
    except AgentFailed as failure:
        return Problem("reflection-failed", f"The reflection gave no verdict. {failure}", VERIFY)
    except PersonNeeded:
        return Problem(
            "reflection-failed",
            "The reflection is a person's. Ask them to run this at a terminal.",
            VERIFY,
        )
    if verdict.verdict == "pass":
        return None
    return Problem(
        "reflection",
        f"A cold reading of the change against its purpose objects: {verdict.notes}",
        VERIFY,
    )
