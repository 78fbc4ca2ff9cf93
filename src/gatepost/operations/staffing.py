from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app import staffing as wiring
from gatepost.config.roles import Binding
from gatepost.core.staffing import Role
from gatepost.operations import Who, operation
from gatepost.work.staffing import casting
from gatepost.work.staffing.profile import Degree, Profile, recommend


class Post(Struct, frozen=True):
    role: Role
    description: str
    binding: Binding | None  # who would fill it when it is delegated to


class Advice(Struct, frozen=True):
    profile: Profile
    why: str
    roles: tuple[Post, ...]


@operation("staffing", Who.ANYONE, tool="staffing")
def staffing(
    app: App,
    *,
    decomposability: Annotated[Degree, "How well the task splits into independent parts."] = Degree.LOW,
    spread: Annotated[Degree, "How widely what must be read is scattered."] = Degree.LOW,
    difficulty: Annotated[Degree, "How hard it is."] = Degree.MEDIUM,
    budget: Annotated[Degree, "How much may be spent on helpers."] = Degree.MEDIUM,
) -> Advice:
    """Recommend which helpers a task deserves. The choice is yours, and no safeguard depends on it."""
    advice = recommend(decomposability=decomposability, spread=spread, difficulty=difficulty, budget=budget)
    with wiring.roll(app) as roll:
        host = session.host if (session := roll.sessions.get(app.caller.session)) else ""
    posts = (Post(it, it.can.description, casting.binding(app.policy, it, host)) for it in advice.roles)
    return Advice(advice.profile, advice.why, tuple(posts))
