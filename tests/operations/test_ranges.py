from typing import get_args

import pytest

from gatepost import operations
from gatepost.core.error import GatepostError
from gatepost.operations import Range
from gatepost.operators.caller import OPERATOR
from gatepost.surfaces import mcp

NUMBERS = {
    f"{operation.name} {parameter.spelling}": (operation, parameter)
    for operation in operations.everything()
    for parameter in operation.parameters
    if {int, float} & {parameter.type, *get_args(parameter.type)}
}


def test_every_count_and_duration_states_its_range():
    assert {parameter.name for _, parameter in NUMBERS.values() if parameter.range.least < 0} == {
        "id",
        "occurrence",
        "priority",
    }


def test_a_number_out_of_its_range_is_refused_before_anything_is_done(repo):
    for operation, parameter in NUMBERS.values():
        for number in (
            parameter.range.least - 1,
            parameter.range.most + 1,
            float("nan"),
            float("inf"),
        ):
            with pytest.raises(
                GatepostError, match=f"{parameter.spelling} has to be at"
            ) as refused:
                operation.call(repo.app(caller=OPERATOR), {parameter.name: number})
            assert refused.value.problem.next == f"gatepost {operation.name} --help"


def test_the_command_line_names_the_bound(repo):
    assert (
        "--limit has to be at least 0."
        in repo.gatepost("goal", "list", "--limit", "-1", code=2).stderr
    )
    assert (
        f"ID has to be at most {Range().most:,}."
        in repo.gatepost("asks", "allow", 2**64, code=2).stderr
    )


def test_a_tool_describes_its_range():
    (tool,) = (tool for tool in mcp.listing() if tool.name == "goal_list")
    assert tool.input_schema["properties"]["limit"]["minimum"] == 0


def test_a_tool_refuses_a_number_outside_its_range(repo):
    result = mcp.ToolCall("goal_list", {"limit": -1}, repo.path, repo.app().env).run()
    assert result.is_error
    assert "at least 0" in result.text
