import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

PROGRAM = str(Path(sys.executable).with_name("gatepost"))


@dataclass
class Ran:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def text(self):
        return self.stdout + self.stderr


def gatepost(*args, cwd=None, code=0, env=None):
    """Runs the installed program, and asserts its exit code unless `code` is None."""
    done = subprocess.run(
        [PROGRAM, *map(str, args)],
        cwd=cwd or Path.home(),
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    ran = Ran(done.returncode, done.stdout, done.stderr)
    assert code in (None, ran.code), f"exit {ran.code}, not {code}:\n{ran.text}"
    return ran


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result
