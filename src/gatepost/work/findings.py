"""What `doctor` says about the work gate's git hook."""

from collections.abc import Iterator

from gatepost.core.finding import Finding, Health
from gatepost.project.clone import Clone
from gatepost.work.githook import GitHook


def hook_findings(clone: Clone) -> Iterator[Finding]:
    hook = GitHook(clone)
    if hook.registered:
        message = "Git's hook holds an agent's commits to what was verified"
        yield Finding("work gate", Health.OK, message)
    elif hook.obstructed:
        message = (
            "The hooks directory has no room for Gatepost's hook, so an agent's commit is judged "
            "only before it is made. From 2.54, git takes the hook from its config"
        )
        yield Finding("work gate", Health.WARNING, message, "git --version")
    else:
        message = "The git hook is missing. It is put back before an agent's next commit"
        yield Finding("work gate", Health.WARNING, message, "gatepost init")
