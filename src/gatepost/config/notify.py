from gatepost.config.section import Seconds, Section


class Notify(Section, frozen=True):
    command: str = ""  # run by `sh -c` when something needs a person
    webhook: str = ""  # a URL to post that to, or $VARIABLE for one
    timeout: Seconds = 10  # seconds that the command or the webhook may take

    def __post_init__(self) -> None:
        if self.webhook and not self.webhook.startswith(("https://", "http://", "$")):
            raise ValueError("`webhook` is an https:// or http:// URL, or $VARIABLE")

    @property
    def wanted(self) -> bool:
        return bool(self.command or self.webhook)
