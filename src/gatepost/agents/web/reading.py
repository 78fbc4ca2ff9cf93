"""A fetched page as text: `python -m gatepost.agents.web.reading FILE`.

It has a process of its own, which can be ended. On some pages the libraries' time grows with the
square of the size.
"""

import sys
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import urljoin

import msgspec
from msgspec import Struct

from gatepost.core.evidence import Ending
from gatepost.system import process

_NOISE = ("script", "style", "noscript", "svg", "template", "nav", "img")


class WebPage(Struct, frozen=True):
    """A server's answer, before it is decoded."""

    url: str
    body: bytes
    html: bool
    charset: str | None = None  # as the server declared it


class UnreadablePage(Exception):
    """A page could not be turned into text. The argument says why."""


def read(page: WebPage, seconds: float) -> str:
    """Return a page as text, or raise TimeoutError after `seconds`."""
    with NamedTemporaryFile() as file:
        Path(file.name).write_bytes(msgspec.msgpack.encode(page))
        argv = [sys.executable, "-E", "-P", "-m", __name__, file.name]
        outcome = process.run(argv, cwd=Path("/"), env={}, timeout=seconds)
    if outcome.ending is Ending.TIMED_OUT:
        raise TimeoutError
    if not outcome.succeeded:
        raise UnreadablePage("it cannot be read: " + outcome.output.rstrip().rpartition("\n")[2])
    return outcome.stdout


def as_text(page: WebPage) -> str:
    """Decode a page in the character set that it declares, and turn HTML into Markdown."""
    from bs4 import UnicodeDammit

    declared = [page.charset] if page.charset else []
    decoded = UnicodeDammit(page.body, declared, is_html=page.html, user_encodings=["utf-8"])
    # Some character sets can spell half of a character.
    text = (decoded.unicode_markup or "").encode(errors="replace").decode()
    if page.html:
        return _markdown(text, page.url)
    return text


def _markdown(html: str, url: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(html, "lxml")
    for noise in soup(_NOISE):
        noise.extract()
    for link in soup("a", href=True):
        try:
            link["href"] = urljoin(url, str(link["href"]))
        except ValueError:
            del link["href"]
    converter = MarkdownConverter(heading_style="ATX", escape_underscores=False)
    try:
        return converter.convert_soup(soup).strip()
    except (RecursionError, ValueError):
        # Tags are nested by the hundred, or a number is odd, as in colspan="²".
        return soup.get_text("\n", strip=True)


if __name__ == "__main__":
    given = msgspec.msgpack.decode(Path(sys.argv[1]).read_bytes(), type=WebPage)
    sys.stdout.buffer.write(as_text(given).encode())
