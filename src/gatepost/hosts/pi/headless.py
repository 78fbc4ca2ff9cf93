from gatepost.hosts.headless import Invocation, Order, Transcript, events, option


def invocation(order: Order) -> Invocation:
    tools = ["read", "grep", "find", "ls", *(["bash"] if order.shell else [])]
    tools += ["edit", "write"] if order.writes else []
    arguments = [
        *("--print", "--mode", "json", "--no-session", "--no-approve", "--no-context-files", "--no-skills", "--no-mcp"),
        *(["--tools", ",".join(tools)] if order.tools else ["--no-tools"]),
        *option("--model", order.model),
        *option("--thinking", order.effort),
    ]
    return Invocation(arguments=arguments, prompt=order.prompt)


def transcript(order: Order, stdout: str, output: str) -> Transcript:
    """Pi exits with 0 after a provider's error, so the last message decides."""
    read = Transcript()
    for event in events(stdout):
        match event:
            case {"type": "tool_execution_start"}:
                read.used_tools = True
            case {"type": "message_end", "message": dict(message)} if message.get("role") == "assistant":
                read.finished = message.get("stopReason") == "stop"
                read.error = "" if read.finished else message.get("errorMessage") or ""
                read.text = "".join(block.get("text", "") for block in message.get("content", []))
                read.model = f"{message.get('provider')}/{message.get('responseModel') or message.get('model')}"
                usage = message.get("usage", {})
                read.tokens += usage.get("totalTokens", 0)
                read.cost += usage.get("cost", {}).get("total", 0)
    return read
