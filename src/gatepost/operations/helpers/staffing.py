"""`gatepost staffing`: advice on which helpers a task deserves."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.helpers import helper_store
from gatepost.config.roles import Binding
from gatepost.core.staffing import Role
from gatepost.helpers.delegated.bindings import binding
from gatepost.helpers.profile import Degree, Profile, recommend
from gatepost.operations import Changes, Who, operation


class RoleSuggestion(Struct, frozen=True):
    """A role that is recommended."""

    role: Role
    description: str
    binding: Binding | None  # who would fill it when it is delegated to


class Advice(Struct, frozen=True):
    """The recommended roles, and why."""

    profile: Profile
    why: str
    roles: tuple[RoleSuggestion, ...]


@operation("staffing", Who.ANYONE, Changes.NOTHING, tool="staffing")
def staffing(
    app: App,
    *,
    decomposability: Annotated[
        Degree, "How well the task splits into independent parts."
    ] = Degree.LOW,
    spread: Annotated[Degree, "How widely what must be read is scattered."] = Degree.LOW,
    difficulty: Annotated[Degree, "How hard it is."] = Degree.MEDIUM,
    budget: Annotated[Degree, "How much may be spent on helpers."] = Degree.MEDIUM,
) -> Advice:
    """Recommend which helpers a task deserves. The choice is yours, and no safeguard depends on it."""
    advice = recommend(
        decomposability=decomposability, spread=spread, difficulty=difficulty, budget=budget
    )
    with helper_store(app) as store:
        host = session.host if (session := store.sessions.get(app.caller.session)) else ""
    roles = (
        RoleSuggestion(role, role.can.description, binding(app.policy, role, host))
        for role in advice.roles
    )
    return Advice(advice.profile, advice.why, tuple(roles))
