"""The nodes that a script is parsed into, and the pieces of its words."""

from msgspec import Struct


class Literal(Struct, frozen=True):
    """Text that stands for itself."""

    text: str
    quoted: bool


class ParameterExpansion(Struct, frozen=True):
    """`$NAME`, or `${NAME[INDEX] OPERATOR OPERAND}`."""

    name: str
    quoted: bool
    index: str = ""
    operator: str = ""
    operand: "tuple[Piece, ...]" = ()
    braced: bool = False


class Substitution(Struct, frozen=True):
    """`$(...)`, or a command in backticks."""

    body: "Node"
    quoted: bool
    as_file: bool = False  # <(...) and >(...)


class Computed(Struct, frozen=True):
    """Arithmetic and the like: the value is not followed, but the commands inside are."""

    inner: "tuple[Piece, ...]"


Piece = Literal | ParameterExpansion | Substitution | Computed


class Word(Struct, frozen=True):
    """One word as it was written, before any expansion."""

    pieces: tuple[Piece, ...]
    source: str


class Assignment(Struct, frozen=True):
    """`NAME=WORD` or `NAME=(WORDS)`."""

    name: str
    words: tuple[Word, ...]
    array: bool = False
    partial: bool = False  # += or one element


class Redirect(Struct, frozen=True):
    """`DESCRIPTOR OPERATOR TARGET`, such as `2> log`."""

    operator: str  # a heredoc is `<<`, with its body as the target
    descriptor: str
    target: Word


class Command(Struct, frozen=True):
    """A simple command."""

    text: str
    words: tuple[Word, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    redirects: tuple[Redirect, ...] = ()


class Sequence(Struct, frozen=True):
    """Nodes that run one after another."""

    items: "tuple[Node, ...]"


class Chain(Struct, frozen=True):
    """Nodes that are joined by `&&` and `||`."""

    first: "Node"
    rest: "tuple[tuple[str, Node], ...]"  # each after && or ||


class Pipeline(Struct, frozen=True):
    """Nodes that are joined by `|`."""

    stages: "tuple[Node, ...]"


class Subshell(Struct, frozen=True):
    """`( ... )`, or a command that runs in the background."""

    body: "Node"
    background: bool = False


class Negation(Struct, frozen=True):
    """`! ...`."""

    body: "Node"


class Branches(Struct, frozen=True):
    """`if` and `case`: after the condition, any one of the bodies runs, or none."""

    condition: "Node"
    bodies: "tuple[Node, ...]"


class ForEach(Struct, frozen=True):
    """`for VARIABLE in WORDS`."""

    variable: str
    words: tuple[Word, ...]
    body: "Node"


class Loop(Struct, frozen=True):
    """A loop with an unknown number of turns, such as `while`."""

    body: "Node"  # with its condition


class Function(Struct, frozen=True):
    """The definition of a function."""

    name: str
    body: "Node"


class Redirected(Struct, frozen=True):
    """A compound command with redirects."""

    body: "Node"
    redirects: tuple[Redirect, ...]
    text: str


Node = (
    Command
    | Sequence
    | Chain
    | Pipeline
    | Subshell
    | Negation
    | Branches
    | ForEach
    | Loop
    | Function
    | Redirected
)
