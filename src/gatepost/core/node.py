from msgspec import Struct


class Node(Struct, frozen=True):
    name: str
    capacity: int
    roles: list[str]
    running: int
    draining: bool
    online: bool
    leads: bool  # it holds the target's lease
