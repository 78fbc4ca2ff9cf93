"""A weaker mechanism, for macOS: a Seatbelt profile."""

from collections.abc import Mapping

from gatepost.confinement.mechanisms import Start
from gatepost.confinement.mechanisms.stand_in import without_mounts
from gatepost.confinement.rules import Access, PathRules, Rules

_SYSTEM = ("/System", "/Library", "/Applications", "/private/var/db", "/private/var/select", "/dev")


class Seatbelt:
    name = "seatbelt"
    mounts = False
    overlays = False

    def start(self, rules: Rules, env: Mapping[str, str]) -> Start:
        paths, moved_env = without_mounts(rules, env)
        return command(paths, closed_network=rules.network is not None), moved_env


def command(paths: PathRules, *, closed_network: bool) -> list[str]:
    """Return the words that start a command under a profile, whose last matching clause wins.

    Paths go in as parameters, so that none is read as part of the profile.
    """
    system = " ".join(f'(subpath "{path}")' for path in _SYSTEM)
    clauses = [
        "(version 1)",
        "(allow default)",
        "(deny file-read-data file-write*)",
        f'(allow file-read-data (literal "/") {system})',
        '(allow file-write* (subpath "/dev"))',
    ]
    if closed_network:
        clauses += ["(deny network-outbound)", '(allow network-outbound (remote ip "localhost:*"))']
    parameters = []
    for number, (path, rule) in enumerate(paths.items()):
        parameters += ["-D", f"P{number}={path}"]
        below = f'(subpath (param "P{number}"))'
        reading = "deny" if rule.access is Access.HIDDEN else "allow"
        writing = "allow" if rule.access is Access.WRITE else "deny"
        clauses += [
            f"({reading} file-read-data {below})",
            f"({reading} network-outbound (remote unix-socket {below}))",
            f"({writing} file-write* {below})",
            f'(deny file-write-unlink (literal (param "P{number}")))',
        ]
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(clauses), *parameters, "--"]
