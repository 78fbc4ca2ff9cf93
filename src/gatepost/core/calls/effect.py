"""What a tool call would do, and how much that matters."""

from enum import StrEnum

from msgspec import Struct


class EffectKind(StrEnum):
    READ = "read"  # the content of `path`
    WRITE = "write"  # creates `path`, or replaces it without a look at what was there
    EDIT = "edit"  # changes `path` knowingly: an edit, an append, a mode, a move away
    DELETE = "delete"
    CHANGE = (
        "change"  # rewrites files somewhere under `path`: a formatter, a generator, `git apply`
    )
    # runs the project's code or tools in `path`: tests, builds and scripts, which can write anything
    RUN = "run"
    FETCH = "fetch"  # reads from the network
    SEND = "send"  # sends data to the host in `detail`
    REMOTE = "remote"  # an everyday change elsewhere, such as opening a pull request
    # an everyday change on this machine and outside the checkout, such as starting a container
    LOCAL = "local"

    # For these, `repository` is the directory that git runs in.
    GIT_FETCH = "git-fetch"
    STAGE = "stage"  # the index alone
    # branches, tags, remotes and settings alone; `detail` is the branch that moves, if any, or HEAD
    REF = "ref"
    SWITCH = "switch"  # `detail` is the branch
    COMMIT = "commit"
    INTEGRATE = (
        "integrate"  # pull, merge, rebase, cherry-pick, revert, am; `detail` is the subcommand
    )
    PUSH = "push"  # `detail` is the remote's branch; empty for the current one, `*` for all
    DISCARD = "discard"  # drops the uncommitted changes to tracked files under `path`

    GATEPOST = "gatepost"  # one of our own commands; `detail` is its words
    SPAWN = "spawn"  # `detail` is the kind of helper
    MCP = "mcp"
    DANGER = "danger"  # dangerous wherever it runs; `hazard` says how
    UNKNOWN = "unknown"  # `detail` says what could not be vouched for


class PathDetail(StrEnum):
    """The `detail` of an effect on a path, where the kind alone says too little."""

    CREATE = "create"  # an edit that leaves what exists as it is
    MODE = "mode"  # an edit of permissions or links, and not of content
    MOVE = "move"  # an edit that takes the file away and keeps its content
    STATEMENTS = "statements"  # a read or an edit of a database, by its own client
    WORKTREE = "worktree"  # an edit that adds a checkout
    STASH = "stash"
    SCRIPT = "script"  # a run of a file that has been looked into
    UNREAD = "unread"  # a run of one that could not be

    # The only files that a delete or a discard reaches.
    TRACKED = "tracked"
    NOT_TRACKED = "not-tracked"
    UNTRACKED = "untracked"  # and not ignored either
    IGNORED = "ignored"
    UNCONFLICTED = "unconflicted"


class Hazard(StrEnum):
    LOSS = "loss"
    HISTORY = "history"
    OUTSIDE = "outside"
    SECRET = "secret"
    UPLOAD = "upload"
    DOWNLOAD = "download"
    DESTROY = "destroy"
    DEPLOY = "deploy"
    PUBLISH = "publish"
    DATABASE = "database"
    HOOKS = "hooks"
    SYSTEM = "system"
    PRIVILEGE = "privilege"
    EXPOSE = "expose"
    TARGET = "target"
    SETTINGS = "settings"  # the agent's or Gatepost's own
    OPERATOR = "operator"


_LOOKS = frozenset({EffectKind.READ, EffectKind.FETCH, EffectKind.GIT_FETCH})
_NAMED_CHANGES = frozenset({EffectKind.WRITE, EffectKind.EDIT, EffectKind.DELETE})


class Effect(Struct, frozen=True, omit_defaults=True):
    kind: EffectKind
    part: int = 0  # its place in `Analysis.parts`
    path: str = ""  # absolute, with `~`, `..`, globs and symlinks resolved
    recursive: bool = False  # everything under `path` too
    # with `recursive`, only the files whose name matches one of these patterns
    names: tuple[str, ...] = ()
    detail: str = ""  # as `Kind` says, or a `How`
    hazard: Hazard | None = None
    repository: str = ""
    guessed: bool = False  # a danger that only the name of a task or script suggests

    @property
    def only_looks(self) -> bool:
        return self.kind in _LOOKS

    @property
    def changes_path(self) -> bool:
        """It changes `path`, and nothing else."""
        return self.kind in _NAMED_CHANGES


class GitCall(Struct, frozen=True):
    directory: str  # after `cd`, `-C` and `--work-tree`; empty when it cannot be known
    subcommand: str
    arguments: tuple[str, ...]
    settings: tuple[str, ...] = ()  # each `-c NAME=VALUE`


class CommandPart(Struct, frozen=True, omit_defaults=True):
    """One simple command with its wrappers peeled, or the whole of a call that is not for the shell."""

    # a word whose value cannot be known stands as it was written; empty outside the shell
    argv: tuple[str, ...]
    cwd: str  # empty when it cannot be known
    text: str  # as it was written, wrappers included
    assignments: tuple[tuple[str, str], ...] = ()
    git: GitCall | None = None
    exact: bool = True  # every word of `argv` is known
    stdin: str | None = None  # a heredoc or piped text, when it is known
    parent: int | None = None  # the part that runs this one: a script, `sh -c`, `find -exec`


class Analysis(Struct, frozen=True):
    parts: tuple[CommandPart, ...]
    effects: tuple[Effect, ...]  # in the order in which they would happen
    downloads: tuple[str, ...] = ()  # the files and folders that it fills from the network
    downloads_used: tuple[str, ...] = ()  # those of earlier calls that it reads or runs

    @property
    def only_looks(self) -> bool:
        return all(effect.only_looks for effect in self.effects)

    def of(self, *kinds: EffectKind) -> list[Effect]:
        return [effect for effect in self.effects if effect.kind in kinds]


class Level(StrEnum):
    """From the mildest to the strictest."""

    ROUTINE = "routine"
    WORKSPACE_WRITE = "workspace-write"
    UNKNOWN = "unknown"
    DANGEROUS = "dangerous"
    PROTECTED = "protected"  # self-protection


_ORDER = {level: rank for rank, level in enumerate(Level)}


class Rating(Struct, frozen=True):
    """How much one effect matters in a workspace."""

    level: Level
    part: int
    reason: str = ""  # a sentence; every rating from UNKNOWN up has one
    instead: str = ""  # a sentence
    hazard: Hazard | None = None
    effect: Effect | None = None


class Assessment(Struct, frozen=True):
    ratings: tuple[Rating, ...]  # at least one for each part

    @property
    def strictest(self) -> Rating:
        return max(self.ratings, key=lambda it: _ORDER[it.level], default=Rating(Level.ROUTINE, 0))

    @property
    def approved(self) -> bool:
        return self.strictest.level in (Level.ROUTINE, Level.WORKSPACE_WRITE)
