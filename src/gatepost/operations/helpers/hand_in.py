from typing import Annotated, Literal

from gatepost.app import App
from gatepost.app.delegation import forwarded
from gatepost.app.staffing import copy_side_files, to_parent
from gatepost.helpers.conversation import ParentReply
from gatepost.operations import Changes, Who, operation

Texts = tuple[str, ...]


@operation("yield", Who.ANYONE, Changes.RECORDS, tool="yield", local=True)
def yield_(
    app: App,
    summary: Annotated[str, "The outcome, in a few sentences."],
    *,
    findings: Annotated[Texts, "A scout's, each as PATH:LINE: what is there."] = (),
    sources: Annotated[Texts, "A researcher's: the addresses or paths that were read."] = (),
    verdict: Annotated[Literal["pass", "fail"] | None, "A verifier's."] = None,
    checks: Annotated[Texts, "A verifier's: what was tried, with its outcome."] = (),
    status: Annotated[Literal["done", "blocked"] | None, "A worker's."] = None,
    changed: Annotated[Texts, "A worker's: the paths that it changed."] = (),
    files: Annotated[
        Texts, "Files in the checkout or the temporary directory that go with the result."
    ] = (),
) -> ParentReply:
    """Only for a helper: hand in your result, with the fields of your role."""
    lists = {"findings": findings, "sources": sources, "checks": checks, "changed": changed}
    fields = {"summary": summary} | {
        k: it for k, it in {"verdict": verdict, "status": status, **lists}.items() if it
    }
    paths = tuple(str(app.cwd / it) for it in files)
    if result := forwarded(app, "yield", ParentReply, **fields, files=paths):
        return result
    with to_parent(app) as conversation:
        return conversation.hand_in(
            fields, lambda: copy_side_files(app, conversation.helper, paths)
        )
