"""The judge's process: questions come on stdin, each gets a thread, and opinions leave on stdout."""

import os
import sys
import threading
from pathlib import Path

import msgspec

from gatepost.actions.judge.child import Answered, Asked
from gatepost.app import App
from gatepost.core.calls.gate import JudgeOpinion
from gatepost.operations.actions.judging import opinion_here, warm_here
from gatepost.system.diagnosis import diagnose, report_uncaught


def main() -> None:
    app = App(Path.cwd(), dict(os.environ))
    # whatever a library prints must not pass for an opinion
    replies = sys.stdout.buffer
    sys.stdout = sys.stderr
    lock = threading.Lock()

    def answer(asked: Asked, facts: dict[str, object]) -> None:
        try:
            opinion = opinion_here(app, asked.policy, facts)
        except Exception as error:
            opinion = JudgeOpinion(None, f"The judge failed: {diagnose(error)[0].message}")
        with lock:
            replies.write(msgspec.json.encode(Answered(asked.number, opinion)) + b"\n")
            replies.flush()

    for line in sys.stdin.buffer:
        asked = msgspec.json.decode(line, type=Asked)
        if asked.facts is None:
            warm_here(app, asked.policy)
        else:
            threading.Thread(target=answer, args=[asked, asked.facts], daemon=True).start()


if __name__ == "__main__":
    report_uncaught()
    main()
