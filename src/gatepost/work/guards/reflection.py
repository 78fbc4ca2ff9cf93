"""The reflection: a reader who has not seen the session compares a change with its purpose."""

from gatepost.config import POLICY_FILE, Policy
from gatepost.core.agent import AgentFailed, Agents, Brief, PersonNeeded, Verdict
from gatepost.core.data import load_text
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
    """Have the change from `base` to `tree` read, and return a problem unless it passes."""
    if not policy.guards.reflection:
        return None
    unbound = unbound_problem(policy)
    if unbound:
        return unbound
    start = snapshots.tree_of(base)
    if start == tree:
        return None
    snapshots.show_to_git(tree)
    options = ("--patch", "--stat", "--find-renames", *PLAIN_DIFF)
    diff = printable(snapshots.git.text("diff-tree", *options, start, tree))
    if len(diff) > LONGEST_DIFF:
        message = (
            f"The change is too large for one reading ({len(diff):,} characters of diff, against "
            f"{LONGEST_DIFF:,}). Stage and commit it in parts."
        )
        return Problem("reflection-too-large", message, f"{VERIFY} --staged")
    brief = Brief(
        role=ROLE,
        instructions=load_text("work/guards/reflection.md"),
        facts={
            "purpose": secrets.redact(purpose),
            "diff": secrets.redact(diff),
            "tooling": declared(policy.guards),
        },
        cwd=snapshots.root,
    )
    return _objection(agents, brief, stop)


def _objection(agents: Agents, brief: Brief, stop: Stop) -> Problem | None:
    try:
        verdict = agents.run(brief, Verdict, stop).value
    except AgentFailed as failure:
        return Problem("reflection-failed", f"The reflection gave no verdict. {failure}", VERIFY)
    except PersonNeeded:
        message = "The reflection is a person's. Ask them to run this at a terminal."
        return Problem("reflection-failed", message, VERIFY)
    if verdict.verdict == "pass":
        return None
    message = f"A cold reading of the change against its purpose objects: {verdict.notes}"
    return Problem("reflection", message, VERIFY)
