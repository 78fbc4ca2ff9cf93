# ruff: noqa: N999
from typing import Annotated, Literal

from gatepost.app import App
from gatepost.app import staffing as wiring
from gatepost.operations import Who, operation
from gatepost.work.staffing.reports import Heard

Texts = tuple[str, ...]


@operation("yield", Who.ANYONE, tool="yield", local=True)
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
    files: Annotated[Texts, "Files in the checkout or the temporary directory that go with the result."] = (),
) -> Heard:
    """Only for a helper: hand in your result, with the fields of your role."""
    lists = {"findings": findings, "sources": sources, "checks": checks, "changed": changed}
    fields = {"summary": summary} | {k: it for k, it in {"verdict": verdict, "status": status, **lists}.items() if it}
    paths = tuple(str(app.cwd / it) for it in files)
    if relayed := wiring.relayed(app, "yield", Heard, **fields, files=paths):
        return relayed
    with wiring.own_line(app) as line:
        return line.hand_in(fields, lambda: wiring.side_files(app, line.helper, paths))
