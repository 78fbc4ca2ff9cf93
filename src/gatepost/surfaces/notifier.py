"""The background process that announces a new ask: `python -m gatepost.surfaces.notifier DIRECTORY`."""

import os
import sys
from pathlib import Path

from gatepost.app import App
from gatepost.inbox.notify import announce
from gatepost.system.diagnosis import report_uncaught

if __name__ == "__main__":
    report_uncaught()
    announce(App(Path(sys.argv[1]), dict(os.environ)))
