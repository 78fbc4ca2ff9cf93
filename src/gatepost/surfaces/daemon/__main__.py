import os
import sys

os.setsid()  # not at the spawn: Pythons built for an old libc, such as conda's, cannot do it there
# The hook waits for this first process only. What the host left open must not be held open for the
# daemon's life.
if os.fork():
    os._exit(0)
# Not up to the limit of open files, which on macOS can be 2**63.
os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
lock = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.write(lock, str(os.getpid()).encode())

from gatepost.surfaces.daemon.server import serve  # noqa: E402

serve(lock, client=sys.argv[1])
sys.stderr.flush()
os._exit(0)  # a decision that is stuck must not keep the process
