"""What `status`, the inbox and `gc` ask of the work gate."""

from gatepost.project.clone import Clone
from gatepost.work import attention
from gatepost.work.opening import opened, was_used


def needing_attention(clone: Clone) -> list[attention.Attention]:
    if not was_used(clone):
        return []
    with opened(clone) as checkout:
        return attention.needing_attention(checkout)


def expire_checkpoints(clone: Clone) -> None:
    if was_used(clone):
        with opened(clone) as checkout:
            checkout.expire()
