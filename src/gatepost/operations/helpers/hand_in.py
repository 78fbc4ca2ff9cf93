"""`gatepost yield`: a helper hands in its result."""

from pathlib import Path
from typing import Annotated, Literal

from gatepost.app import App
from gatepost.app.helpers import helper_store, to_parent
from gatepost.app.session import role_gates
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.gate import RoleLimits
from gatepost.helpers import side_files
from gatepost.helpers.conversation import ParentReply
from gatepost.helpers.delegated.call_folder import forwarded
from gatepost.helpers.folders import folder_of
from gatepost.helpers.records import Helper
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
    optional = {
        "verdict": verdict,
        "status": status,
        "findings": findings,
        "sources": sources,
        "checks": checks,
        "changed": changed,
    }
    fields = {"summary": summary} | {name: value for name, value in optional.items() if value}
    paths = tuple(str(app.cwd / file) for file in files)
    if result := forwarded(app.env, "yield", ParentReply, **fields, files=paths):
        return result
    with to_parent(app) as conversation:
        return conversation.hand_in(
            fields, lambda: _copy_side_files(app, conversation.helper, paths)
        )


def _copy_side_files(app: App, helper: Helper, paths: Texts) -> Texts:
    """Copy the files that go with a result, provided that the action gate lets it read them."""
    if not paths:
        return ()
    with helper_store(app) as store:
        folder = folder_of(app.places, store, helper.id) / "files"
    with role_gates(app)(RoleLimits(str(helper.role), helper.directory)) as role_gate:

        def may_read(path: Path) -> bool:
            read = Action(tool=Tool.READ, name="yield", cwd=helper.directory, paths=(str(path),))
            return role_gate.decide(read).ruling is Ruling.ALLOW

        return side_files.copy(paths, Path(helper.directory), folder, may_read, app.env)
