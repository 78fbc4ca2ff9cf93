import os
from collections.abc import Mapping
from functools import partial

from gatepost.app import App
from gatepost.app.agents import agents
from gatepost.app.goals import goals
from gatepost.app.sandbox import sandbox
from gatepost.app.work import provenance
from gatepost.checkouts import Checkouts
from gatepost.config import Policy
from gatepost.landing.gate import Gate
from gatepost.landing.target import Target

_DOCUMENTS = ("AGENTS.md", "CLAUDE.md", "CONTEXT.md")
_DOCUMENT_LIMIT = 40_000


def landing_gate(app: App) -> Gate:
    clone, ledger = app.clone, goals(app)
    target = Target(clone, clone.policy.land.remote)

    def under(policy: Policy) -> Gate:
        return Gate(
            clone=clone,
            goals=ledger,
            policy=policy,
            target=target,
            checkouts=Checkouts(clone, app.env, sandbox(app, policy)),
            agents=agents(app, policy),
            node=os.uname().nodename,
            attended=app.terminal is not None,
            under=under,
            context_at=partial(_context_at, app),
            work_behind=partial(_work_behind, app),
        )

    return under(clone.policy)


def _context_at(app: App, commit: str) -> dict[str, str]:
    git = app.clone.git
    present = git.fields("ls-tree", "-z", "--name-only", commit, "--", *_DOCUMENTS)
    return {name: (git.blob(commit, name) or b"").decode("utf-8-sig", "replace")[:_DOCUMENT_LIMIT] for name in present}


def _work_behind(app: App, base: str, commit: str) -> Mapping[str, object]:
    found = provenance(app, app.git.text("rev-list", f"{base}..{commit}").split())
    return {"work": found} if found else {}
