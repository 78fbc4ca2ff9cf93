"""What `doctor` says about the context and the memory."""

from collections.abc import Iterator

from gatepost.config.organisation import organisations
from gatepost.context import export
from gatepost.context.composition import Sources, installed_guidance
from gatepost.context.memory import MemoryState, MemoryStore
from gatepost.core.finding import Finding, Health
from gatepost.core.text import counted


def context_findings(sources: Sources) -> Iterator[Finding]:
    if sources.project.trusted:
        yield from _guidance_findings(sources)
    for organisation in organisations():
        message = f"{organisation.name} adds policy and guidance from {organisation.folder}"
        yield Finding("context", Health.OK, message)


def _guidance_findings(sources: Sources) -> Iterator[Finding]:
    for name, text in sources.project.instructions.items():
        rewrite = f"gatepost context write --file {name}"
        match export.drift(text, installed_guidance(sources)):
            case export.Drift.OUTDATED:
                message = f"The guidance in {name} is out of date."
                yield Finding("context", Health.WARNING, message, rewrite)
            case export.Drift.EDITED:
                message = (
                    f"The guidance in {name} was edited. Move your lines out of its block, and "
                    "write it again."
                )
                yield Finding("context", Health.WARNING, message, f"{rewrite} --force")
            case export.Drift.CURRENT:
                yield Finding("context", Health.OK, f"The guidance in {name} is up to date.")


def memory_findings(memories: MemoryStore) -> Iterator[Finding]:
    staged = sum(memory.state is MemoryState.STAGED for memory in memories.all())
    if staged:
        message = f"Staged for your review: {counted(staged, 'fact')}."
        yield Finding("memory", Health.OK, message, "gatepost memory")
