"""Opens the work gate's view of the caller's checkout."""

from contextlib import AbstractContextManager

from gatepost.app import App
from gatepost.work.checkout import WorkCheckout
from gatepost.work.opening import opened


def is_on(app: App) -> bool:
    """Whether the work gate governs the directory of the call."""
    return app.initialised_clone is not None and app.policy.work.enabled


def checkout(app: App) -> AbstractContextManager[WorkCheckout]:
    return opened(app.clone)
