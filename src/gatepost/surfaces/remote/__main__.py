"""The link in the background. It writes null or a problem, and closes its output, once it knows which."""

import os
import sys
from pathlib import Path

if os.fork():
    os._exit(0)

from gatepost.app import App
from gatepost.app.remote import RemoteControl
from gatepost.core.error import GatepostError, Problem
from gatepost.core.text import to_json
from gatepost.surfaces.remote.machine import keep_link


def _report(problem: Problem | None = None) -> None:
    os.write(1, to_json(problem))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


try:
    app = App(Path.cwd(), dict(os.environ))
    keep_link(app, RemoteControl(app).planned(sys.argv[1]), ready=_report, tell=lambda _: None)
except GatepostError as error:
    _report(error.problem)
