import re

from gatepost.config.patterns import require_valid
from gatepost.config.section import Section

_USUAL_TYPES = (
    "build",
    "chore",
    "ci",
    "docs",
    "feat",
    "fix",
    "perf",
    "refactor",
    "revert",
    "style",
    "test",
)


class Exempt(Section, frozen=True):
    secrets: tuple[
        str, ...
    ] = ()  # gitignore patterns for the files that may hold credentials, at landing too
    spdx: tuple[str, ...] = ()  # the same for source files that need no licence header
    debt: tuple[str, ...] = ()  # the same for files whose debt markers need no reference

    def __post_init__(self) -> None:
        require_valid((*self.secrets, *self.spdx, *self.debt))


class Guards(Section, frozen=True):
    hooks: bool = True  # refuse a git command that skips the repository's hooks
    secrets: bool = True  # refuse a commit that adds a credential
    conventional: bool = False  # messages follow Conventional Commits
    types: tuple[str, ...] = _USUAL_TYPES  # the types that such a message may open with
    protected: tuple[str, ...] = ()  # patterns for the branches that take no commit from an agent
    spdx: str = ""  # the licence that the header of a new source file names
    debt: bool = False  # a new debt marker needs a reference to a tracker
    markers: tuple[str, ...] = (
        "TODO",
        "FIXME",
        "HACK",
        "XXX",
    )  # the words that open a comment as a debt marker
    tracker: str = r"#\d|\b[A-Z][A-Z0-9]+-\d|https?://"  # a regular expression for such a reference
    exempt: Exempt = Exempt()
    email: tuple[str, ...] = ()  # patterns for the addresses that commits may be made under
    gh: str = ""  # the account that `gh` has to act as: USER, or USER@HOST
    glab: str = ""  # the same for `glab`
    reflection: bool = False  # the role `reflector` reads each change beside the work's purpose
    drift: bool = False  # the git hooks that the repository declares have to be installed
    trailer: bool = False  # add a trailer that names the work to each message

    def __post_init__(self) -> None:
        if self.conventional and not self.types:
            raise ValueError("`conventional` needs at least one of `types`")
        if not self.debt:
            return
        if not (self.markers and all(self.markers)):
            raise ValueError("`debt` needs `markers`, none of them empty")
        try:
            re.compile(self.tracker)
        except re.error as error:
            raise ValueError(f"`tracker` is not a regular expression: {error}") from None
