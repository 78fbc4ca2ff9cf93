"""Running Codex for one prompt, and reading its stream of events."""

import json
import re

from gatepost.hosts.codex.hooks import HOST
from gatepost.hosts.headless import HeadlessCommand, Run, RunReport, events, option

_ID = re.compile(r"[\w-]{1,100}")


def invocation(run: Run) -> HeadlessCommand:
    checkout = json.dumps(str(run.cwd.resolve()), ensure_ascii=False)
    settings = [
        'approval_policy="never"',
        # A linked worktree would inherit the trust that the user has placed in the repository.
        f'projects={{{checkout}={{trust_level="untrusted"}}}}',
        "project_doc_max_bytes=0",
        "skills.include_instructions=false",
        "features.multi_agent=false",
    ]
    if not run.tools:
        settings += ["features.shell_tool=false", 'web_search="disabled"']
    if run.effort:
        settings += [f'model_reasoning_effort="{run.effort.replace("max", "xhigh")}"']
    arguments = [
        *("exec", "--json", "--skip-git-repo-check", "--sandbox", _own_sandbox(run)),
        *option("--model", run.model),
        *(word for setting in settings for word in ("--config", setting)),
    ]
    return HeadlessCommand(arguments=arguments, prompt=run.prompt)


def _own_sandbox(run: Run) -> str:
    """Return the mode of Codex's own sandbox, which is off inside ours.

    That of Codex 0.177 cannot start inside Landlock or Seatbelt, and would shut out the caches and
    the network that ours allows.
    """
    if run.confined:
        return "danger-full-access"
    if run.writes:
        return "workspace-write"
    return "read-only"


def report(run: Run, stdout: str, output: str) -> RunReport:
    told = RunReport()
    for event in events(stdout):
        match event:
            case {"type": "thread.started", "thread_id": str(thread)} if _ID.fullmatch(thread):
                told.model = _model(run, thread)
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                told.text = text
            case {"item": {"type": "command_execution" | "file_change" | "mcp_tool_call"}}:
                told.used_tools = True
            case {
                "type": "turn.completed",
                "usage": {"input_tokens": int(asked), "output_tokens": int(answered)},
            }:
                told.finished = True
                told.tokens += asked + answered
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                told.finished = False
                told.error = message
    return told


def _model(run: Run, thread: str) -> str:
    """Return the model that answered. Only Codex's own record of the session names it."""
    model = run.model
    for record in HOST.folder(run.env).glob(f"sessions/*/*/*/rollout-*{thread}.jsonl"):
        for event in events(record.read_text(errors="replace")):
            match event:
                case {"type": "turn_context", "payload": {"model": str(name)}}:
                    model = name
    return model
