from msgspec import Struct


class Literal(Struct, frozen=True):
    text: str
    quoted: bool


class ParameterExpansion(Struct, frozen=True):
    name: str
    quoted: bool
    index: str = ""
    operator: str = ""
    operand: "tuple[Piece, ...]" = ()


class Substitution(Struct, frozen=True):
    body: "Node"
    quoted: bool
    as_file: bool = False  # <(...) and >(...)


class Computed(Struct, frozen=True):
    """Arithmetic and the like: the value is not followed, but the commands inside are."""

    inner: "tuple[Piece, ...]"


Piece = Literal | ParameterExpansion | Substitution | Computed


class Word(Struct, frozen=True):
    pieces: tuple[Piece, ...]
    source: str


class Assignment(Struct, frozen=True):
    name: str
    words: tuple[Word, ...]
    array: bool = False
    partial: bool = False  # += or one element


class Redirect(Struct, frozen=True):
    operator: str  # a heredoc is `<<`, with its body as the target
    descriptor: str
    target: Word


class Command(Struct, frozen=True):
    text: str
    words: tuple[Word, ...] = ()
    assignments: tuple[Assignment, ...] = ()
    redirects: tuple[Redirect, ...] = ()


class Sequence(Struct, frozen=True):
    items: "tuple[Node, ...]"


class Chain(Struct, frozen=True):
    first: "Node"
    rest: "tuple[tuple[str, Node], ...]"  # each after && or ||


class Pipeline(Struct, frozen=True):
    stages: "tuple[Node, ...]"


class Subshell(Struct, frozen=True):
    body: "Node"


class Negation(Struct, frozen=True):
    body: "Node"


class Branches(Struct, frozen=True):
    """`if` and `case`: after the condition, any one of the bodies runs, or none."""

    condition: "Node"
    bodies: "tuple[Node, ...]"


class ForEach(Struct, frozen=True):
    variable: str
    words: tuple[Word, ...]
    body: "Node"


class Loop(Struct, frozen=True):
    body: "Node"  # with its condition


class Function(Struct, frozen=True):
    name: str
    body: "Node"


class Redirected(Struct, frozen=True):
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
