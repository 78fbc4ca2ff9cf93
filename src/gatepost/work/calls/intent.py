"""What a call means for a checkout, read from its effects."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum
from pathlib import Path

from msgspec import Struct

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import (
    Analysis,
    CommandPart,
    Effect,
    EffectKind,
    FileEffect,
    Integration,
    PathDetail,
)
from gatepost.core.calls.gate import SERVER
from gatepost.shell.knowledge.names import INSPECTING
from gatepost.work.calls.commit_command import makes_a_commit
from gatepost.work.state.scope import CallExtent

_ELSEWHERE = (
    EffectKind.SEND,
    EffectKind.REMOTE,
    EffectKind.LOCAL,
    EffectKind.PUSH,
    EffectKind.GATEPOST,
    EffectKind.SPAWN,
)


class Need(IntEnum):
    WATCH = 0  # it should change no file; whatever it does change is recorded
    # it moves the checkout to other commits, which needs no work but must not happen under another writer
    SWITCH = 1
    WORK = 2  # it changes files or commits, which needs open work


class Intent(Struct, frozen=True):
    need: Need
    reach: CallExtent
    commits: bool
    verifies: bool  # it runs `gatepost work verify` too, so what it may commit is not known yet
    sources: tuple[str, ...] = ()  # absolute paths that it moves, or both reads and changes


# a path's checkout, and whether it is in a repository inside that
Locate = Callable[[str], tuple[Path, bool] | None]


class _Touch(Struct, frozen=True):
    effect: Effect
    need: Need
    named: str | None
    nested: bool


def intents(action: Action, analysis: Analysis, locate: Locate) -> dict[Path, Intent]:
    touches: dict[Path, list[_Touch]] = defaultdict(list)
    for root, touch in _touches(action, analysis, locate):
        touches[root].append(touch)
    verifies = any(command.name == "work verify" for command in analysis.own_commands)
    return {root: _intent(found, analysis, verifies) for root, found in touches.items()}


def _touches(action: Action, analysis: Analysis, locate: Locate) -> Iterator[tuple[Path, _Touch]]:
    for effect in analysis.effects:
        if effect.only_looks or effect.kind in _ELSEWHERE or action.server == SERVER:
            continue
        part = analysis.parts[effect.part]
        path = _behind_links(effect.path) if effect.changes_path else effect.path
        places = [path or effect.repository or part.cwd or action.cwd]
        # the link changes, and not the checkout behind it
        if effect.changes_path and os.path.islink(path):
            places = [os.path.dirname(path)]
        elif effect.kind is EffectKind.RUN:  # a script is found in one place and runs in another
            places.append(part.cwd or action.cwd)
        for root, nested in filter(None, map(locate, places)):
            named = "/".join(Path(path).relative_to(root).parts) if effect.changes_path else None
            if named is None or named.partition("/")[0] != ".git":
                yield root, _Touch(effect, _need(action, analysis, effect), named, nested)


def _behind_links(path: str) -> str:
    """After a command has moved a directory, its analysis can name a path through a link that is on disk."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


def _need(action: Action, analysis: Analysis, effect: Effect) -> Need:
    if isinstance(effect, Integration) and (effect.aborts or effect.subcommand == "pull"):
        return Need.SWITCH
    match effect.kind:
        case EffectKind.SWITCH:
            return Need.SWITCH
        case EffectKind.REF | EffectKind.MCP:
            return Need.WATCH
        case EffectKind.DANGER if not effect.path:
            return Need.WATCH
        case EffectKind.UNKNOWN if action.tool is Tool.UNKNOWN:
            return Need.WATCH
        case EffectKind.RUN | EffectKind.UNKNOWN if _inspects(
            analysis, analysis.parts[effect.part]
        ):
            return Need.WATCH
        case EffectKind.COMMIT if not makes_a_commit(analysis.parts[effect.part]):
            return Need.WATCH
        case _:
            return Need.WORK


def _inspects(analysis: Analysis, part: CommandPart) -> bool:
    words = {
        re.split(r":|\.(?:sh|bash|py|js)$", word.rpartition("/")[2])[0] for word in part.argv[:3]
    }
    return INSPECTING.among(words) or (
        part.parent is not None and _inspects(analysis, analysis.parts[part.parent])
    )


def _intent(touches: list[_Touch], analysis: Analysis, verifies: bool) -> Intent:
    own = [it.effect for it in touches if not it.nested]
    stashes = any(
        isinstance(effect, FileEffect) and effect.detail is PathDetail.STASH for effect in own
    )
    reach = CallExtent(
        named=tuple(sorted({it.named for it in touches if it.named is not None})),
        anywhere=any(it.named is None for it in touches),
        integrates=any(it.kind in (EffectKind.INTEGRATE, EffectKind.SWITCH) for it in own),
        stashes=stashes,
    )
    commits = any(
        it.kind is EffectKind.COMMIT and makes_a_commit(analysis.parts[it.part]) for it in own
    )
    return Intent(max(it.need for it in touches), reach, commits, verifies, _sources(analysis))


def _sources(analysis: Analysis) -> tuple[str, ...]:
    read = {effect.path for effect in analysis.of(EffectKind.READ)}
    changes = (effect for effect in analysis.file_effects if effect.changes_path and effect.path)
    return tuple(
        sorted(
            {
                effect.path
                for effect in changes
                if effect.detail is PathDetail.MOVE or effect.path in read
            }
        )
    )
