"""Which of its tools an agent is told of.

Each tool's description goes into every request to the model, so a tool is listed only where its
feature is in use. One that is not listed still works when it is called.
"""

from fnmatch import fnmatchcase

from gatepost.app import App
from gatepost.app.work import is_on
from gatepost.config.staffing import Staffing
from gatepost.core.calls.origin import CHARTER_VARIABLE
from gatepost.core.error import GatepostError
from gatepost.core.staffing import Role

_ALWAYS = ("ask",)
# These make room for the work gate's, where that is on. A shell does as well for both.
_CONVENIENCES = ("count", "mode")
_CONTEXT = ("context", "remember")
# What a refusal can name where work opens by itself. A host's sandbox may bar the commands.
_WORK = ("work_open", "work_continue", "work_plan", "work_waive")
_HELPERS = ("delegate", "staffing", "helper_*", "yield")


def is_offered(tool: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(tool, pattern) for pattern in patterns)


def is_usual(tool: str, patterns: list[str]) -> bool:
    """Return whether a tool is offered although nobody asked for it, and so has to be brief."""
    return "*" not in patterns and tool in (*_ALWAYS, *_CONVENIENCES, *_CONTEXT, *_WORK, "land")


def offered_patterns(app: App) -> list[str]:
    """Return the names and patterns of the tools whose features are in use in a directory."""
    try:
        policy = app.policy
    except GatepostError:  # the session's first call reports it
        return [*_ALWAYS]
    patterns = [*_ALWAYS, *policy.context.tools]
    if policy.context.enabled:
        patterns += _CONTEXT
    if app.initialised_clone:
        patterns.append("land")
    if is_on(app):
        patterns += _WORK if policy.work.is_implicit else ["*"]
    else:
        patterns += _CONVENIENCES
    if app.initialised_clone and {"planner", "implementer"} & policy.roles.keys():
        patterns.append("goal_*")
    has_helpers = policy.staffing != Staffing() or any(role in policy.roles for role in Role)
    if has_helpers or CHARTER_VARIABLE in app.env:
        patterns += _HELPERS
    if policy.staffing.peers:
        patterns.append("peer_send")
    return patterns
