"""`gatepost key`: the keys whose statements the target trusts."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.landing.attest.keyring import key_change, trusted_keys
from gatepost.landing.attest.keys import PublicKey, machine_key
from gatepost.landing.target import Target
from gatepost.operations import Changes, Who, operation
from gatepost.operations.landing.land import land
from gatepost.operations.landing.run_result import RunResult

Key = Annotated[str, "The line that `gatepost key` prints on that machine, in quotes."]


class Keys(Struct, frozen=True):
    """This machine's public key, and those that the target trusts."""

    key: str
    id: str
    trusted: bool
    listed: list[str]  # all that the target trusts


@operation("key", Who.ANYONE, Changes.NOTHING)
def key(app: App) -> Keys:
    """Show this machine's public key, and whether the target trusts it."""
    ours = machine_key(app.clone)
    trusted = trusted_keys(app.clone)
    return Keys(
        ours.line, ours.id, ours.id in trusted, [listed.line for listed in trusted.values()]
    )


@operation("key add", Who.OPERATOR, Changes.MORE)
def add(app: App, key: Key) -> RunResult:
    """Trust another machine's key. The change lands through the gates."""
    return _land_change(app, key, trust=True)


@operation("key remove", Who.OPERATOR, Changes.MORE)
def remove(app: App, key: Key) -> RunResult:
    """Stop trusting a key. What it vouched for until now stays governed."""
    return _land_change(app, key, trust=False)


def _land_change(app: App, line: str, *, trust: bool) -> RunResult:
    given = PublicKey.given(line)
    clone = app.clone
    tip = Target(clone, clone.policy.land.remote).look()
    return land(app, (key_change(clone, tip, given, trust=trust),))
