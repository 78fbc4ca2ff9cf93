"""Builds the work gate's verifier, which runs checks and reviewers."""

from gatepost.app import App
from gatepost.app.agents import agents
from gatepost.app.sandbox import sandbox
from gatepost.core.stop import Stop
from gatepost.work.checkout import WorkCheckout
from gatepost.work.verify.verifier import Verifier


def verifier(app: App, checkout: WorkCheckout) -> Verifier:
    policy = checkout.policy
    return Verifier(checkout, sandbox(app, policy), agents(app, policy), app.progress, Stop())
