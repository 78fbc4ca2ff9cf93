from gatepost.app import App
from gatepost.config import Policy
from gatepost.core.sandbox import Sandbox, Unconfined


def sandbox(app: App, policy: Policy) -> Sandbox:
    return Unconfined()
