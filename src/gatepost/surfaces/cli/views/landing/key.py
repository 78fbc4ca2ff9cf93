"""How the results of `gatepost key` read."""

import shlex

from gatepost.core.text import counted
from gatepost.operations.landing.key import Keys
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_keys(keys: Keys, page: Page) -> None:
    page.line(keys.key)
    if keys.trusted:
        page.line(
            Style.GOOD("The target trusts this key."),
            f" It lists {counted(len(keys.listed), 'key')}.",
        )
    elif keys.listed:
        page.line(
            Style.WAIT("The target does not trust this key."),
            " Add it from a machine whose key it trusts.",
        )
        page.next(f"gatepost key add {shlex.quote(keys.key)}")
    else:
        page.line(Style.WAIT("The target lists no keys yet."))
        page.next("gatepost init && git add .gatepost/keys && git commit -m 'List the first key'")
