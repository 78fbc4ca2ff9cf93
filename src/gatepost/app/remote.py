"""Builds this machine's end of remote control."""

from gatepost.app import App, user_policy
from gatepost.remote.control import RemoteControl


def remote_control(app: App) -> RemoteControl:
    # A repository has no say in who may steer the machine.
    settings = user_policy(app.places).remote
    return RemoteControl(app.places, settings, app.cwd, app.env)
