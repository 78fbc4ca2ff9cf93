import signal
import subprocess
import sys

from tests.support.cli import wait_for

WORKER = """
import os, pathlib, sys
from gatepost.app import App
with App(pathlib.Path.cwd(), os.environ).clone.working():
    print(flush=True)
    sys.stdin.read()
"""


def test_status_names_a_stopped_process_that_works_the_queue(repo):
    repo.govern('[checks]\ntest = "true"\n')
    clone = repo.app().clone
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [sys.executable, "-c", WORKER], cwd=repo.path, stdin=pipe, stdout=pipe
    ) as worker:
        try:
            worker.stdout.readline()
            assert not clone.stopped_workers()
            worker.send_signal(signal.SIGSTOP)
            wait_for(clone.stopped_workers)
            assert f"kill -CONT {worker.pid}" in repo.gatepost("status").stdout
        finally:
            worker.kill()
    assert not clone.stopped_workers()
