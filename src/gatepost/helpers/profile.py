"""How many hands a task deserves. This is pure, and knows nothing of the work's depth."""

from enum import StrEnum

from msgspec import Struct

from gatepost.core.staffing import Role


class Degree(StrEnum):
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"


class Profile(StrEnum):
    SOLO = "solo"
    ASSISTED = "assisted"
    COORDINATED = "coordinated"
    HIGH_STAKES = "high-stakes"


class Recommendation(Struct, frozen=True):
    profile: Profile
    why: str
    roles: tuple[Role, ...] = ()


_READERS = (Role.SCOUT, Role.RESEARCHER)


def recommend(
    *, decomposability: Degree, spread: Degree, difficulty: Degree, budget: Degree
) -> Recommendation:
    if budget is Degree.LOW:
        if spread is Degree.HIGH:
            return Recommendation(
                Profile.ASSISTED, "A cheap scout costs less than reading it all.", (Role.SCOUT,)
            )
        return Recommendation(Profile.SOLO, "The budget leaves no room for helpers.")
    if difficulty is budget is Degree.HIGH:
        why = "The task is hard, and the budget allows a strong writer and a second reading."
        return Recommendation(
            Profile.HIGH_STAKES, why, (*_READERS, Role.SMART_WORKER, Role.VERIFIER)
        )
    if decomposability is Degree.HIGH or (
        decomposability is Degree.MEDIUM and spread is Degree.HIGH
    ):
        writer = Role.SMART_WORKER if difficulty is Degree.HIGH else Role.WORKER
        why = "The task splits into parts that can be handed out."
        return Recommendation(Profile.COORDINATED, why, (*_READERS, writer, Role.VERIFIER))
    if spread is not Degree.LOW or difficulty is Degree.HIGH:
        why = "Keep the change in one pair of hands, and hand out the reading."
        return Recommendation(Profile.ASSISTED, why, (*_READERS, Role.VERIFIER))
    return Recommendation(Profile.SOLO, "Briefing a helper would take longer than the task.")
