"""What a reviewer is shown of a candidate: its diff, and remarks on what is easy to miss in one."""

from collections import Counter

from gatepost.core.text import listed, printable
from gatepost.landing.scrutiny.knowledge import is_a, lines_of
from gatepost.landing.scrutiny.patch import Change

MAX_DIFF = 400_000  # bytes


def diff(found: list[Change]) -> str:
    left_out = _over_the_limit(found)
    return "".join(_shown(it, it.path in left_out) for it in found)


def remarks(found: list[Change], instructions: set[str]) -> tuple[str, ...]:
    tests = [it for it in found if is_a("tests", it.old) or it.old.endswith(".rs")]
    removed = Counter(name for it in tests for name in lines_of("test", it.lines(b"-")))
    if removed:
        removed -= Counter(name for it in found for name in lines_of("test", it.lines(b"+")))
    subjects = {
        "It removes test files": [it.old for it in tests if is_a("tests", it.old) and not is_a("tests", it.new)],
        "It removes or renames tests": [
            f"{name} in {it.old}" for it in tests for name in lines_of("test", it.lines(b"-")) if name in removed
        ],
        "It skips tests, or singles some out, in": [it.path for it in tests if lines_of("skip", it.lines(b"+"))],
        "It changes how tests are configured, in": [it.path for it in found if _configures_tests(it)],
        "It changes instructions for agents": sorted(instructions),
        "The diff does not show these binary files": [it.path for it in found if it.binary],
        f"The diff is limited to {MAX_DIFF:,} bytes. Read these changes in the checkout": sorted(
            _over_the_limit(found)
        ),
    }
    said = (f"{subject}: {listed(dict.fromkeys(names), 40)}" for subject, names in subjects.items() if names)
    return tuple(map(printable, said))


def _configures_tests(change: Change) -> bool:
    if is_a("manifests", change.path):
        # The lines around a change tell which table it is in.
        return bool(lines_of("test_setting", change.patch.decode(errors="replace").split("\n")))
    return is_a("test_settings", change.old) or is_a("test_settings", change.new)


def _over_the_limit(found: list[Change]) -> set[str]:
    """The largest files go first, so that a lock file never crowds out the code."""
    total, left_out = 0, set()
    for change in sorted((it for it in found if not it.binary), key=lambda it: len(it.patch)):
        total += len(change.patch)
        if total > MAX_DIFF:
            left_out.add(change.path)
    return left_out


def _shown(change: Change, left_out: bool) -> str:
    patch = change.patch
    if change.binary or left_out:
        patch = patch.partition(b"\n--- ")[0] + (b"\n[binary]\n" if change.binary else b"\n[left out: too large]\n")
    return patch.decode(errors="backslashreplace")
