import json

from gatepost.hosts.headless import (
    HeadlessCommand,
    Run,
    RunReport,
    dollars,
    events,
    option,
    text_of,
)
from gatepost.hosts.values import Json, find, member

_OFF = ("CLAUDE_MDS", "AUTO_MEMORY", "FILE_MENTIONS", "BACKGROUND_TASKS")
_TOKENS = (
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "output_tokens",
)


def invocation(run: Run) -> HeadlessCommand:
    arguments = [
        *("--print", "--output-format", "stream-json", "--verbose", "--include-partial-messages"),
        *(
            "--setting-sources",
            "user",
            "--strict-mcp-config",
            "--disable-slash-commands",
            "--no-session-persistence",
        ),
        # With nobody to ask, only what the gate allows will run.
        *("--permission-mode", "manual", f"--tools={','.join(_tools(run))}"),
        *option("--model", run.model),
        *option("--effort", run.effort),
        *option("--json-schema", json.dumps(run.schema) if run.schema else None),
    ]
    return HeadlessCommand(
        arguments=arguments,
        prompt=run.prompt,
        variables={f"CLAUDE_CODE_DISABLE_{feature}": "1" for feature in _OFF},
        # Its own sandbox cannot start inside ours.
        settings={"sandbox": {"enabled": False}} if run.confined else {},
    )


def _tools(run: Run) -> list[str]:
    if not run.tools:
        return []
    changing = ["Edit", "Write", "NotebookEdit"] if run.writes else []
    web = ["WebFetch", "WebSearch"] if run.web else []
    return ["Read", "Grep", "Glob", *(["Bash"] if run.shell else []), *changing, *web]


def report(run: Run, stdout: str, output: str) -> RunReport:
    told = RunReport()
    said = ""
    reminded = False
    for event in events(stdout):
        match event:
            case {"type": "assistant", "message": {"model": str(model), "content": list(blocks)}}:
                told.model = model
                told.used_tools |= any(find(block, "name") in _tools(run) for block in blocks)
                said = said if reminded else text_of(blocks)
            case {"type": "user", "isSynthetic": True} if "[structured-output-enforce]" in str(
                event
            ):
                reminded = True
            case {"type": "result"}:
                _finish(told, event, said if reminded else member(str, event, "result"))
    return told


def _finish(told: RunReport, result: Json, said: str) -> None:
    """A model that answers in text is reminded of the result tool. If it still does not use it, the text stands."""
    structured = result.get("structured_output")
    told.text = said if structured is None else json.dumps(structured)
    # A model that keeps misusing the result tool has answered, though not readably.
    told.finished = (
        not result.get("is_error") or result.get("subtype") == "error_max_structured_output_retries"
    )
    told.error = (
        ""
        if told.finished
        else str(result.get("result") or result.get("errors") or result.get("subtype"))
    )
    told.tokens = sum(member(int, result, "usage", name) for name in _TOKENS)
    told.cost = dollars(result, "total_cost_usd")
