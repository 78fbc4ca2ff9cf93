"""Search the web and fetch pages, as bound models and Pi do."""

from typing import Annotated

from msgspec import Struct

from gatepost.agents.web import FetchUrl, SearchWeb
from gatepost.app import App
from gatepost.operations import Changes, Range, Who, operation


class Found(Struct, frozen=True):
    """A page, or the results of a search, as text."""

    text: str


@operation("web fetch", Who.ANYONE, Changes.NOTHING)
def fetch(
    app: App,
    url: Annotated[str, "An http:// or https:// address."],
    *,
    offset: Annotated[int, "Start at this character of a long page.", Range(0)] = 0,
) -> Found:
    """Print a public page as Markdown. Private, local and metadata addresses are refused, after redirects too."""
    return Found(FetchUrl(url, offset).run(app.policy.web))


@operation("web search", Who.ANYONE, Changes.NOTHING)
def search(app: App, query: Annotated[str, "What to look for."]) -> Found:
    """Search public engines, or the SearXNG server that `[web] searxng` names."""
    return Found(SearchWeb(query).run(app.policy.web))
