"""Searching the web, through the user's SearXNG or else public engines."""

import httpx2
import msgspec
from ddgs import DDGS
from ddgs.exceptions import DDGSException
from msgspec import Struct

from gatepost.core.error import GatepostError

HITS = 8


class Hit(Struct, frozen=True):
    """One result of a search."""

    url: str
    title: str = ""
    content: str = ""


class _Results(Struct, frozen=True):
    results: list[Hit]


def search(query: str, searxng: str) -> list[Hit]:
    """Return the first results, from the SearXNG at that address if one is given."""
    try:
        if searxng:
            return _ask_searxng(query, searxng)
        results = DDGS().text(query, max_results=HITS)
        return [Hit(result["href"], result["title"], result["body"]) for result in results]
    except (DDGSException, httpx2.HTTPError, httpx2.InvalidURL, msgspec.DecodeError) as error:
        message = f"The search failed: {error}"
        raise GatepostError("search-failed", message, "gatepost web search --help") from error


def _ask_searxng(query: str, address: str) -> list[Hit]:
    parameters = {"q": query, "format": "json"}
    response = httpx2.get(f"{address.rstrip('/')}/search", params=parameters, timeout=30)
    found = msgspec.json.decode(response.raise_for_status().content, type=_Results)
    return found.results[:HITS]
