import subprocess
import sys

# A terminal sends Ctrl-C to the whole process group. The program hears it in one thread, and asks
# in another.
ASKING = """
import os, signal
from gatepost.hosts import daemon
signal.signal(signal.SIGINT, lambda *_: print("heard"))
hook_argv = daemon.hook_argv
daemon.hook_argv = lambda verb: ["sh", "-c", f'kill -INT -{os.getpid()}; exec "$@"', "sh", *hook_argv(verb)]
daemon.send("stop", os.environ)
"""


def test_ctrl_c_while_the_daemon_is_asked_is_not_taken_for_its_failure():
    done = subprocess.run(
        [sys.executable, "-c", ASKING], capture_output=True, text=True, start_new_session=True
    )
    assert done.returncode == 0
    assert done.stdout == "heard\n"
    assert done.stderr == ""
