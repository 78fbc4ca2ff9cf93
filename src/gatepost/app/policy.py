"""Finds the files that a directory's policy is made of."""

from gatepost.app import App
from gatepost.config.layers import Layer, file_layer


def policy_layers(app: App) -> list[Layer]:
    if app.initialised_clone:
        return app.initialised_clone.policy_layers()
    return [file_layer(app.places.config_file)]
