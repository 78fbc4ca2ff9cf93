"""A weaker mechanism, for a Linux that allows no namespaces: Landlock alone."""

import os
from collections.abc import Mapping

from gatepost.confinement.mechanisms import Start, launcher
from gatepost.confinement.mechanisms.stand_in import without_mounts
from gatepost.confinement.rules import READ, WRITE, Rules


class Landlock:
    """It knows ports but not addresses, so only the proxy's variables keep a run to the proxy."""

    name = "landlock"
    mounts = False
    overlays = False

    def start(self, rules: Rules, env: Mapping[str, str]) -> Start:
        paths, moved_env = without_mounts(rules, env)
        paths |= {"/proc": READ, "/dev": WRITE}
        words = [f"{rule.access}:{path}" for path, rule in paths.items() if _is_enforced(path)]
        return [*launcher("landlock"), *words, "--"], moved_env


def _is_enforced(path: str) -> bool:
    """A rule for a checkout's `.git` file would close the checkout to new files."""
    return not (os.path.basename(path) == ".git" and os.path.isfile(path))
