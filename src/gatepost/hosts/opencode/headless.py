import re

from gatepost.hosts.headless import Invocation, Order, Transcript, events, option

_AGENT = "gatepost"


def invocation(order: Order) -> Invocation:
    tools = ["read", "grep", "glob", "list", "external_directory"] if order.tools else []
    tools += ["bash"] if order.shell else []
    tools += ["edit", "todowrite"] if order.writes else []
    tools += ["webfetch", "websearch"] if order.web else []
    # A prompt would end the run with nobody there, so each tool is either absent or left to the gate.
    agent = {"mode": "primary", "permission": {"*": "deny"} | dict.fromkeys(tools, "allow")}
    arguments = [
        *("run", "--format", "json", "--agent", _AGENT, "--title", "Gatepost", "--dir", str(order.cwd)),
        *("--print-logs", "--log-level", "INFO"),
        *option("--model", order.model),
        *option("--variant", order.effort),
    ]
    return Invocation(
        arguments=arguments,
        prompt=order.prompt,
        variables={"OPENCODE_DISABLE_PROJECT_CONFIG": "1", "OPENCODE_DISABLE_EXTERNAL_SKILLS": "1"},
        settings={"agent": {_AGENT: agent}, "snapshot": False, "share": "disabled", "lsp": False, "formatter": False},
        # One of its two plugin loaders takes no notice of OPENCODE_DISABLE_PROJECT_CONFIG.
        unavoidable=(".opencode", "opencode.json", "opencode.jsonc"),
    )


def transcript(order: Order, stdout: str, output: str) -> Transcript:
    # Only the log names the model.
    streams = re.findall(r"^timestamp=\S+ .*?message=stream providerID=(\S+) modelID=(\S+) .*small=false", output, re.M)
    read = Transcript(model="/".join(streams[-1]) if streams else order.model)
    for event in events(stdout):
        match event:
            case {"type": "step_start"}:
                read.finished, read.text = False, ""
            case {"type": "text", "part": {"text": str(text)}}:
                read.text += text
            case {"type": "tool_use"}:
                read.used_tools = True
            case {"type": "step_finish", "part": dict(step)}:
                read.finished = step.get("reason") == "stop"
                read.tokens += step.get("tokens", {}).get("total", 0)
                read.cost += step.get("cost", 0)
            case {"type": "error", "error": dict(error)}:
                read.finished, read.error = False, error.get("data", {}).get("message") or str(error.get("name"))
    return read
