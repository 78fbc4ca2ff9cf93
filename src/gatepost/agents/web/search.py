"""Searching the web, through the user's SearXNG or else public engines."""

import httpx2
import msgspec
from ddgs import DDGS
from ddgs.exceptions import DDGSException
from msgspec import Struct

from gatepost.core.error import GatepostError

HITS = 8


class Hit(Struct, frozen=True):
    url: str
    title: str = ""
    content: str = ""


class _Results(Struct, frozen=True):
    results: list[Hit]


def search(query: str, searxng: str) -> list[Hit]:
    try:
        if searxng:
            response = httpx2.get(
                f"{searxng.rstrip('/')}/search", params={"q": query, "format": "json"}, timeout=30
            )
            return msgspec.json.decode(response.raise_for_status().content, type=_Results).results[
                :HITS
            ]
        return [
            Hit(it["href"], it["title"], it["body"]) for it in DDGS().text(query, max_results=HITS)
        ]
    except (DDGSException, httpx2.HTTPError, httpx2.InvalidURL, msgspec.DecodeError) as error:
        raise GatepostError(
            "search-failed", f"The search failed: {error}", "gatepost web search --help"
        ) from error
