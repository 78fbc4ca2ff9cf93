"""Finding the goal that makes a batch fail, as pure functions of what is known of each prefix.

Prefix k is the commit that has the batch's first k goals, and prefix 0 is the batch's base. A
prefix can be probed in two ways: whole, by all the checks that are due, or quickly, by only the
tests that failed.

Only a whole pass lets goals land. A goal is blamed only for a failure on its own prefix, with a
pass of the same kind on the prefix before it; the first goal's whole failure needs no such pass.
Nothing assumes that failures come in order, since a later goal may mend an earlier one.

An example, with eight goals of which the third is bad:

    whole 8 fails; quick 4 fails, quick 2 passes, quick 3 fails: goal 3 is the culprit.

The quick probes are given up when the tests pass alone on the top, or fail alone on the base. The
search is then the same with whole probes.
"""

from collections.abc import Sequence
from enum import Enum, auto

from msgspec import Struct


class Finding(Enum):
    """What one kind of probe has shown on one prefix."""

    UNKNOWN = auto()
    PASSED = auto()
    FAILED = auto()


class Known(Struct, frozen=True):
    """The findings for each prefix, from the base to the top."""

    whole: Sequence[Finding]
    quick: Sequence[Finding] | None = None  # None if there are no tests to run alone

    @property
    def top(self) -> int:
        return len(self.whole) - 1


class Probe(Struct, frozen=True):
    """One run on one prefix."""

    prefix: int
    quick: bool = False


class Good(Struct, frozen=True):
    """The prefix passed whole, so its goals may land together."""

    prefix: int


class Culprit(Struct, frozen=True):
    """The last goal of the prefix makes it fail."""

    prefix: int
    quick: bool = False  # only the failing tests were run on it


def conclusion(known: Known) -> Good | Culprit | None:
    """Return what the findings prove, or None if more probes are needed."""
    for prefix in range(known.top, 0, -1):
        if known.whole[prefix] is Finding.PASSED:
            return Good(prefix)
    if known.whole[1] is Finding.FAILED:
        return Culprit(1)
    quick = _useful_quick_findings(known)
    if quick and Finding.FAILED in quick:
        first_failure = quick.index(Finding.FAILED)
        if quick[first_failure - 1] is Finding.PASSED:
            return Culprit(first_failure, quick=True)
    return None


def next_probes(known: Known, most: int) -> list[Probe]:
    """Return up to `most` probes to run side by side. There must be no conclusion yet."""
    quick = _useful_quick_findings(known)
    top_failed = known.whole[known.top] is Finding.FAILED
    if quick:
        prefixes = _quick_prefixes(quick, most, top_failed=top_failed)
        return [Probe(prefix, quick=True) for prefix in prefixes]
    if not top_failed:
        return [Probe(known.top)]
    first_failure = known.whole.index(Finding.FAILED, 1)
    return [Probe(prefix) for prefix in _spread(0, first_failure, most)]


def _useful_quick_findings(known: Known) -> Sequence[Finding] | None:
    """Return the quick findings, unless they have shown that the tests alone point at no goal."""
    quick = known.quick
    if quick is None or known.top == 1:
        return None
    if quick[0] is Finding.FAILED or quick[known.top] is Finding.PASSED:
        return None
    return quick


def _quick_prefixes(quick: Sequence[Finding], most: int, *, top_failed: bool) -> list[int]:
    """Return the prefixes that narrow down where the tests begin to fail.

    The ends come last: the tests are expected to pass on the base, and to fail where the whole
    check did.
    """
    top = len(quick) - 1
    if Finding.FAILED in quick:
        high = quick.index(Finding.FAILED)
    elif top_failed:
        high = top
    else:
        return [top]  # the tests failed in an earlier batch, and may well pass in this one
    low = max((prefix for prefix in range(high) if quick[prefix] is Finding.PASSED), default=0)
    if high - low > 1:
        return _spread(low, high, most)
    return [prefix for prefix in (high, low) if quick[prefix] is Finding.UNKNOWN][:most]


def _spread(low: int, high: int, most: int) -> list[int]:
    """Return up to `most` numbers that cut the range between `low` and `high` into even parts."""
    count = min(most, high - low - 1)
    return [low + (high - low) * part // (count + 1) for part in range(1, count + 1)]
