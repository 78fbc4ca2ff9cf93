"""Taking a skill in from a folder elsewhere."""

import shutil
import tempfile
from pathlib import Path

from gatepost.context.files import Editable
from gatepost.context.shelf import IMPORTED
from gatepost.context.skills import FILE, NAME, field_of
from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import printable


def import_skill(given: Path, shelf: Path, home: Path) -> str:
    """Returns its name. The folder appears whole or not at all, and replaces nothing."""
    source = (given.parent if given.name == FILE else given).resolve()
    text = Editable(source / FILE).text if source.is_dir() else ""
    name = field_of(text, "name") or source.name
    if not field_of(text, "description") or not NAME.fullmatch(name) or len(name) > 64:
        message = (
            f"{source} is not a skill. It needs a {FILE} whose front matter has a `description`, "
            "and a `name` of lower-case words with hyphens between them."
        )
        raise GatepostError("not-a-skill", message, f"$EDITOR '{source / FILE}'", Exit.USAGE)
    target = shelf / "skills" / name
    if target.exists():
        raise GatepostError("exists", f"There is already a skill in {target}", "gatepost skills")
    if target.resolve().is_relative_to(source):
        message = f"{source} cannot be copied into itself. Give the skill a folder of its own."
        raise GatepostError("not-a-skill", message, "gatepost skills add FOLDER", Exit.USAGE)
    origin = Path("~", source.relative_to(home)) if source.is_relative_to(home) else source
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".import-", dir=shelf) as scratch:
        draft = Path(shutil.copytree(source, Path(scratch, name), True, shutil.ignore_patterns(".git", IMPORTED)))
        (draft / IMPORTED).write_text(f"{printable(str(origin))}\n", "utf-8")
        draft.rename(target)
    return name
