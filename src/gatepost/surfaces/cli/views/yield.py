# ruff: noqa: N999
from gatepost.surfaces.cli.views import helper  # noqa: F401
