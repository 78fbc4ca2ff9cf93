"""What the results of 50,000 tests cost a landing, in processor time and in the ledger."""

import json
import random
import tempfile
import time
from pathlib import Path

from gatepost.ledger import Database
from gatepost.ledger.clone.outcome_lists import OutcomeLists
from gatepost.runners.reports import events
from gatepost.runners.results import results_of
from gatepost.system.secrets import redact

TESTS = 50_000
WORDS = ["user", "order", "reads", "fails", "with", "empty", "cache", "retry", "when", "large"]


def report(numbers: range) -> bytes:
    lines = []
    for number in numbers:
        name = "_".join(random.Random(number // 5).choices(WORDS, k=5))
        file = f"tests/part_{number // 5000}/test_{number // 100}.py"
        test = {"file": file, "name": f"test_{name}[{number}]", "outcome": "passed", "seconds": 0.1}
        lines.append(json.dumps(test))
    return "\n".join([*lines, '{"end": true}\n']).encode()


def main(folder: Path) -> None:
    store = Database(folder / "ledger", "goals")
    lists = OutcomeLists(store)
    stored = 0
    for label, numbers in (("first", range(TESTS)), ("100 tests differ", range(50, TESTS + 50))):
        content = report(numbers)
        started = time.process_time()
        outcomes = results_of(events.read(content), "", folder, redact).outcomes
        lists.load(lists.save("test", {test + outcome[0] for test, outcome in outcomes.items()}))
        seconds = time.process_time() - started
        total = store.value("SELECT SUM(LENGTH(lines)) FROM test_lists")
        print(f"{label}: {seconds:.2f} s, {(total - stored) / 1000:.1f} KB")
        stored = total


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
