"""Runs `gatepost ARGS...`, and kills it as soon as the forge has answered a call that changes something."""

import os
import signal

from gatepost.landing.forge.api import Api
from gatepost.surfaces.cli import main

call = Api.call


def call_and_die(api, method, *arguments):
    reply = call(api, method, *arguments)
    if method != "GET":
        os.kill(os.getpid(), signal.SIGKILL)
    return reply


Api.call = call_and_die
main()
