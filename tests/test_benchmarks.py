from msgspec import NODEFAULT

from benchmarks.cases import CASES, UNTIMED
from benchmarks.operations import OPERATIONS


def test_the_benchmark_of_operations_knows_how_to_call_each_one():
    named = {label.partition(",")[0] for label in (*CASES, *UNTIMED)}
    needy = {
        name
        for name, it in OPERATIONS.items()
        if any(each.default is NODEFAULT for each in it.parameters)
    }
    assert needy <= named <= set(OPERATIONS)
