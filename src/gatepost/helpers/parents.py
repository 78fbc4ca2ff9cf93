"""The caller of an operation, as the parent of helpers: the person, a session, or a helper that has a role."""

from pathlib import Path

from msgspec import Struct

from gatepost.core.error import Exit, GatepostError
from gatepost.core.hosts.profile import profile_of
from gatepost.helpers import limits
from gatepost.helpers.records import Helper
from gatepost.helpers.store import HelperStore
from gatepost.operators.caller import Caller


class Parent(Struct, frozen=True):
    """Whoever starts a helper: the person, a session, or a helper that has a role."""

    checkout: str
    session: str = ""  # empty for the person
    host: str = ""
    helper: Helper | None = None

    @property
    def helper_id(self) -> str:
        return self.helper.id if self.helper else ""

    def started(self, helper: Helper) -> bool:
        return (helper.session, helper.parent) == (self.session, self.helper_id)


def calling(store: HelperStore, caller: Caller, cwd: Path) -> Parent:
    """Return the caller as a parent."""
    checkout = limits.checkout_or_folder(str(cwd))
    if caller.operator:
        return Parent(checkout)
    session = store.sessions.get(caller.session)
    host = profile_of(session.host if session else "").helpers
    acting = [
        helper
        for helper in store.acting(caller.session, caller.helper, marked=host.marks_calls)
        if helper.role
    ]
    if len(acting) > 1:
        message = (
            "This host does not say which of its running helpers made the call. Put it in your "
            "last message."
        )
        raise GatepostError("unclear-helper", message, "gatepost helper")
    if acting:
        return Parent(acting[0].directory, caller.session, acting[0].host, acting[0])
    if session is None:
        message = (
            "This call does not come from a session that Gatepost knows, so its hooks may not "
            "be firing."
        )
        raise GatepostError("no-session", message, "gatepost doctor")
    return Parent(checkout, session.id, session.host)


def child(store: HelperStore, caller: Caller, cwd: Path, id: str) -> Helper:
    """Return the helper with this id.

    The person may look at any helper. An agent has only those that it started.
    """
    helper = store.get(id)
    if helper is None or not (caller.operator or calling(store, caller, cwd).started(helper)):
        raise GatepostError(
            "no-helper", f"You have no helper `{id}`.", "gatepost helper", Exit.USAGE
        )
    return helper


def calling_helper(store: HelperStore, caller: Caller, cwd: Path) -> Helper:
    """Return the helper that makes the call, or raise if the caller is none."""
    if (helper := calling(store, caller, cwd).helper) is None:
        message = (
            "This is for a scout, a researcher, a verifier or a worker, and you are none of them."
        )
        raise GatepostError("not-a-helper", message, "gatepost helper", Exit.USAGE)
    return helper
