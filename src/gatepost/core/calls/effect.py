"""What a tool call would do, and how much that matters."""

from enum import Enum, StrEnum, auto

from msgspec import Struct


class EffectKind(StrEnum):
    """What an effect does. The kinds are grouped by the class of effect that carries them."""

    # FileEffect
    READ = "read"  # the content of `path`
    WRITE = "write"  # creates `path`, or replaces it without a look at what was there
    EDIT = "edit"  # changes `path` knowingly: an edit, an append, a mode, a move away
    DELETE = "delete"
    CHANGE = "change"  # rewrites files somewhere under `path`, as a formatter does
    DISCARD = "discard"  # drops the uncommitted changes to tracked files under `path`
    RUN = "run"  # runs the project's tests, builds or scripts in `path`, which can write anything

    # NetworkEffect
    FETCH = "fetch"  # reads from the network
    SEND = "send"  # sends data to another machine
    REMOTE = "remote"  # an everyday change elsewhere, such as opening a pull request
    LOCAL = "local"  # an everyday change to a service on this machine, such as a container

    # GitEffect
    GIT_FETCH = "git-fetch"
    STAGE = "stage"  # changes the index alone
    REF = "ref"  # changes branches, tags, remotes or settings alone
    SWITCH = "switch"
    COMMIT = "commit"
    PUSH = "push"

    # Each of these has a class of its own.
    INTEGRATE = "integrate"
    GATEPOST = "gatepost"
    SPAWN = "spawn"
    MCP = "mcp"
    DANGER = "danger"
    UNKNOWN = "unknown"


class PathDetail(StrEnum):
    """How a `FileEffect` treats its path, where the kind alone says too little."""

    CREATE = "create"  # an edit that leaves what exists as it is
    MODE = "mode"  # an edit of permissions or links, and not of content
    MOVE = "move"  # an edit that takes the file away and keeps its content
    STATEMENTS = "statements"  # a read or an edit of a database, by its own client
    WORKTREE = "worktree"  # an edit that adds a checkout
    STASH = "stash"
    SCRIPT = "script"  # a run of a file that has been looked into
    UNREAD = "unread"  # a run of one that could not be
    PROGRAM = "program"  # a run of an unknown program that is named by its absolute path
    NAMES = "names"  # a read that shows which files match, or which settings exist, and no content

    # The only files that a delete or a discard reaches.
    TRACKED = "tracked"
    NOT_TRACKED = "not-tracked"
    UNTRACKED = "untracked"  # and not ignored either
    IGNORED = "ignored"
    UNCONFLICTED = "unconflicted"


class Branches(Enum):
    """What a git command means when it does not give one branch by name."""

    CURRENT = auto()
    ALL = auto()  # or any of them: the name is a pattern, or is known only when the command runs
    DETACHED = auto()  # a commit that is on no branch


Branch = str | Branches


class Hazard(StrEnum):
    """Why an effect is dangerous. actions/rating/hazards.toml has the words for each."""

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


class _Effect(Struct, frozen=True, kw_only=True):
    """What every effect has: its kind, and where it happens as far as that is known."""

    kind: EffectKind
    part: int  # the index in `Analysis.parts` of the command that causes the effect
    path: str = ""  # absolute, with `~`, `..`, globs and symlinks resolved
    repository: str = ""  # the directory that git runs in, if git causes the effect
    incoming: str = ""  # the range of commits, such as `HEAD..main`, whose files git puts in `path`

    @property
    def only_looks(self) -> bool:
        return self.kind in _LOOKS

    @property
    def changes_path(self) -> bool:
        """Whether the effect changes `path`, and nothing else."""
        return self.kind in _NAMED_CHANGES


class FileEffect(_Effect, frozen=True, kw_only=True):
    """Reads, changes or runs what is at `path`."""

    recursive: bool = False  # everything under `path` too
    names: tuple[str, ...] = ()  # with `recursive`, only files whose name matches such a pattern
    detail: PathDetail | None = None


class NetworkEffect(_Effect, frozen=True, kw_only=True):
    """Reaches a service, on another machine or on this one."""

    host: str = ""  # a name or an address, if the command gives one


class GitEffect(_Effect, frozen=True, kw_only=True):
    """Changes a repository's index, refs or history."""

    # The branch that REF moves, that SWITCH goes to, or that PUSH moves on the remote.
    branch: Branch | None = None


class Integration(_Effect, frozen=True, kw_only=True):
    """Brings other commits into the current branch: pull, merge, rebase, cherry-pick and so on."""

    kind: EffectKind = EffectKind.INTEGRATE
    subcommand: str
    aborts: bool = False  # it gives up an integration that is under way


class OwnCommand(_Effect, frozen=True, kw_only=True):
    """Runs one of Gatepost's commands that is open to agents."""

    kind: EffectKind = EffectKind.GATEPOST
    name: str  # the operation's, such as "work verify"


class Spawn(_Effect, frozen=True, kw_only=True):
    """Starts another agent."""

    kind: EffectKind = EffectKind.SPAWN
    helper: str  # the kind of helper, or the agent's program


class McpCall(_Effect, frozen=True, kw_only=True):
    """Calls a tool of an MCP server."""

    kind: EffectKind = EffectKind.MCP
    server: str
    tool: str


class Danger(_Effect, frozen=True, kw_only=True):
    """Does something that is dangerous in any workspace."""

    kind: EffectKind = EffectKind.DANGER
    hazard: Hazard
    description: str
    guessed: bool = False  # only the name of a task or a script suggests the danger


class Unknown(_Effect, frozen=True, kw_only=True):
    """Does something that could not be followed. `path` is the script that holds it, if any."""

    kind: EffectKind = EffectKind.UNKNOWN
    description: str  # completes "Gatepost cannot vouch for ..."
    whole_program: bool = False  # nothing is known of the program, whatever its arguments
    command: tuple[str, ...] = ()  # its words, if all that is missing is a table for them


Effect = (
    FileEffect
    | NetworkEffect
    | GitEffect
    | Integration
    | OwnCommand
    | Spawn
    | McpCall
    | Danger
    | Unknown
)


class GitCall(Struct, frozen=True):
    """A git command, with its global options applied."""

    directory: str  # after `cd`, `-C` and `--work-tree`; empty when it cannot be known
    subcommand: str
    arguments: tuple[str, ...]
    settings: tuple[str, ...] = ()  # each `-c NAME=VALUE`


class CommandPart(Struct, frozen=True, omit_defaults=True):
    """One simple command without its wrappers, or the whole of a call that is not for the shell."""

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
    """What one call would do: its commands, and their effects."""

    parts: tuple[CommandPart, ...]
    effects: tuple[Effect, ...]  # in the order in which they would happen
    downloads: tuple[str, ...] = ()  # the files and folders that it fills from the network
    downloads_used: tuple[str, ...] = ()  # those of earlier calls that it reads or runs
    detaches: bool = False  # it leaves a command running behind `&`

    @property
    def only_looks(self) -> bool:
        return all(effect.only_looks for effect in self.effects)

    def of(self, *kinds: EffectKind) -> list[Effect]:
        return [effect for effect in self.effects if effect.kind in kinds]

    @property
    def own_commands(self) -> list[OwnCommand]:
        return [effect for effect in self.effects if isinstance(effect, OwnCommand)]

    @property
    def file_effects(self) -> list[FileEffect]:
        return [effect for effect in self.effects if isinstance(effect, FileEffect)]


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

    @property
    def approved(self) -> bool:
        return self.level in (Level.ROUTINE, Level.WORKSPACE_WRITE)


class Assessment(Struct, frozen=True):
    """The ratings of all of a call's effects."""

    ratings: tuple[Rating, ...]  # at least one for each part

    @property
    def strictest(self) -> Rating:
        return max(
            self.ratings, key=lambda rating: _ORDER[rating.level], default=Rating(Level.ROUTINE, 0)
        )

    @property
    def approved(self) -> bool:
        return self.strictest.approved
