"""A fetched page as text: `python -m gatepost.agents.web.reading FILE`.

It has a process of its own, which can be ended. On some pages the libraries' time grows with the square of the size.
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
    url: str
    body: bytes
    html: bool
    charset: str | None = None  # as the server declared it


class UnreadablePage(Exception):
    """Its argument says why."""


def read(page: WebPage, seconds: float) -> str:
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
    from bs4 import UnicodeDammit

    declared = [page.charset] if page.charset else []
    text = (
        UnicodeDammit(
            page.body, declared, is_html=page.html, user_encodings=["utf-8"]
        ).unicode_markup
        or ""
    )
    # some character sets can spell half of a character
    text = text.encode(errors="replace").decode()
    return _markdown(text, page.url) if page.html else text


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
    try:
        return (
            MarkdownConverter(heading_style="ATX", escape_underscores=False)
            .convert_soup(soup)
            .strip()
        )
    except (
        RecursionError,
        ValueError,
    ):  # tags nested by the hundred, or a number such as colspan="²"
        return soup.get_text("\n", strip=True)


if __name__ == "__main__":
    given = msgspec.msgpack.decode(Path(sys.argv[1]).read_bytes(), type=WebPage)
    sys.stdout.buffer.write(as_text(given).encode())
