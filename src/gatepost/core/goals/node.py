"""The machines of a fleet."""

from enum import StrEnum

from msgspec import Struct


class NodeRole(StrEnum):
    """The kinds of job that a node can offer to take."""

    PLANNER = "planner"  # the critic too
    IMPLEMENTER = "implementer"  # the tester too
    CHECKS = "checks"
    REVIEWER = "reviewer"
    HANDLER = "handler"
    TRAIN = "train"  # holding the lease, resolving conflicts and publishing


class Node(Struct, frozen=True):
    """A worker of a fleet, as the ledger last saw it."""

    name: str
    capacity: int
    roles: list[str]
    running: int
    draining: bool
    online: bool
    leads: bool  # it holds the target's lease
