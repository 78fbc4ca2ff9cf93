import msgspec

from gatepost.config import Policy
from gatepost.core.staffing import Role
from gatepost.helpers.delegated.bindings import binding


def bound(role, host="claude", **roles):
    return binding(msgspec.convert({"roles": roles}, Policy), Role(role), host)


def test_an_unbound_role_gets_its_tier_on_the_sessions_host():
    tiers = [
        (chosen.model, chosen.effort) for chosen in map(bound, ("scout", "worker", "smart-worker"))
    ]
    assert tiers == [("haiku", "low"), ("sonnet", "max"), ("opus", "high")]
    on_codex = [
        (chosen.model, chosen.effort)
        for chosen in (bound(role, "codex") for role in ("scout", "worker", "smart-worker"))
    ]
    assert on_codex == [("gpt-6-sol", "low"), ("gpt-6-luna", "max"), ("", "high")]
    assert [(fallback.host, fallback.model) for fallback in bound("scout").fallbacks] == [
        ("claude", "")
    ]
    assert bound("scout", host="") is None


def test_explicit_bindings_and_their_fallbacks_are_kept():
    own = {"host": "pi", "fallbacks": [{"host": "gemini"}, {"command": "x"}]}
    assert msgspec.to_builtins(bound("scout", scout=own)) == own | {
        "fallbacks": tuple(own["fallbacks"])
    }
    inherited = bound("worker", default=own | {"model": "mine", "effort": "low"})
    assert inherited.model == "mine"
    assert inherited.effort == "low"
    assert [fallback.label for fallback in inherited.fallbacks] == ["host gemini", "command"]
    assert bound("scout", scout={"none": True}) is None
