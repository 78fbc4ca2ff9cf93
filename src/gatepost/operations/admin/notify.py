"""`gatepost notify`: tries the channels that notices go through."""

from msgspec import Struct

from gatepost.app import App
from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import edit_command
from gatepost.operations import Changes, Who, operation
from gatepost.operators.notices import Notice, channels


class Notified(Struct, frozen=True):
    """The channels that the test notice went through."""

    through: list[str]


@operation("notify", Who.OPERATOR, Changes.MORE)
def notify(app: App) -> Notified:
    """Send a test notice through the command and the webhook in [notify]."""
    if not (ways := channels(app.policy.notify, app.env)):
        message = "Nothing is set up. Add [notify], with a `command` or a `webhook`."
        raise GatepostError("no-notify", message, edit_command(app.places.config_file), Exit.USAGE)
    for send in ways.values():
        send(Notice("test", "", "Gatepost can reach you.", "gatepost inbox", str(app.cwd)))
    return Notified(list(ways))
