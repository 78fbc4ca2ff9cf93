from gatepost.surfaces.cli.views import _goals  # noqa: F401
