"""The process that runs one delegated helper: `python -m gatepost.surfaces.helper ID`."""

import os
import sys
from functools import partial
from pathlib import Path

from msgspec import Struct

from gatepost import operations
from gatepost.app import App
from gatepost.app.helpers import helper_store, runner
from gatepost.core.error import GatepostError
from gatepost.helpers.delegated.call_folder import ForwardedCall
from gatepost.helpers.limits import OWN_TOOLS, PARENTS_TOOLS
from gatepost.helpers.records import Helper
from gatepost.operators.caller import agent
from gatepost.surfaces import calls
from gatepost.system.diagnosis import diagnose, report_uncaught


def main(id: str) -> None:
    report_uncaught()
    app = App(Path.cwd(), dict(os.environ))
    sys.stdin.read()  # until the dispatcher has recorded this process
    with helper_store(app) as store:
        if (helper := store.get(id)) and not helper.ended:
            runner(app, store, helper).run(partial(_carry_out, app, helper))


def _carry_out(app: App, helper: Helper, request: ForwardedCall) -> Struct:
    if request.tool not in OWN_TOOLS | PARENTS_TOOLS:
        raise GatepostError("coordinators", "That is for the coordinator.", "gatepost yield --help")
    try:
        (operation,) = (
            known
            for known in operations.under(request.tool.partition("_")[0])
            if known.tool == request.tool
        )
        arguments = calls.arguments_for(operation, request.arguments, strict=True)
        return operation.call(
            App(app.cwd, app.env, caller=agent(helper.host, helper.session, helper.id)), arguments
        )
    except Exception as error:  # the helper waits for a reply, whatever went wrong
        problem, exit = diagnose(error)
        raise GatepostError(problem.code, problem.message, problem.next, exit) from error


if __name__ == "__main__":
    main(*sys.argv[1:])
