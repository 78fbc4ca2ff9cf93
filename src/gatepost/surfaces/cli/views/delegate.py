from gatepost.surfaces.cli.views import helper  # noqa: F401
