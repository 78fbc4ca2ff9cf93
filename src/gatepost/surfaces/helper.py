"""The process that runs one delegated helper: `python -m gatepost.surfaces.helper ID`."""

import os
import sys
from pathlib import Path

from gatepost.app import App
from gatepost.app.staffing import work_shift
from gatepost.caller import agent
from gatepost.core.error import Problem
from gatepost.surfaces import mcp
from gatepost.work.staffing.hatch import Request
from gatepost.work.staffing.limits import OWN_TOOLS, PARENTS_TOOLS
from gatepost.work.staffing.records import Helper


def main(id: str) -> None:
    app = App(Path.cwd(), dict(os.environ))

    def answer(helper: Helper, request: Request) -> str:
        if request.tool not in OWN_TOOLS | PARENTS_TOOLS:
            return mcp.failure(Problem("coordinators", "That is for the coordinator.", "gatepost yield --help")).text
        caller = agent(helper.host, helper.session, helper.id)
        return mcp.ToolCall(request.tool, request.arguments, app.cwd, app.env, caller=caller).run().text

    sys.stdin.read()  # until the dispatcher has put this process on the roll
    work_shift(app, id, answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
