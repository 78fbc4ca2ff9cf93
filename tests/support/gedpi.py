"""A project as GedPi leaves it."""

import json

STUB = "- Date: YYYY-MM-DD\n  - Decision:\n  - Why:\n  - Impact:\n"
ENTRY = "- Date: pending\n  - Decision: Keep money in cents\n  - Why:\n    - Floats drift\n"
SIGNALS = (
    "\n## Repo Signals\n\n- Detected languages: go\n- Detected frameworks: none\n- Detected "
    "tools: make\n"
)
PASSED = {"auto": {"ged-verifier": {"agent": "ged-verifier", "status": "completed"}}}


def checkpoint(**changes):
    required = {
        "schemaVersion": 3,
        "classification": "non-trivial",
        "classificationReason": "Speed up the café's till",
        "planCheckpoints": {},
        "taskCheckpoints": {},
    }
    return json.dumps(required | changes, indent=2, ensure_ascii=False)


def skill(name):
    return f"---\nname: {name}\ndescription: About {name}\n---\n"


MANAGED = [{"name": "fetched", "source": "user"}, {"name": "made", "source": "created"}]
LAYOUT = {
    ".ged/VERSION": "2\n",
    ".ged/PROJECT.md": (
        f"# Project\n\n## Goal\n\nSell tea.\n\n## Users\n\n- Primary users:\n{SIGNALS}"
    ),
    ".ged/GLOSSARY.md": "# Glossary\n\n- SKU: one kind of tea\n",
    ".ged/IDEAS.md": "# Ideas\n\n## Active ideas\n\n-\n\n## Parking lot\n\n-\n",
    ".ged/PATTERNS.md": "# Patterns\n\nHandlers return errors.\n",
    ".ged/DECISIONS.md": f"# Decisions\n\n## Entries\n\n{STUB}\n{ENTRY}",
    ".ged/research/tills.md": "# Tills\n\nThey are slow.\n",
    ".ged/SKILLS-STATE.json": json.dumps({"managed": MANAGED}, indent=2),
    **{f".ged/project-skills/{name}/SKILL.md": skill(name) for name in ("fetched", "made", "ours")},
    ".ged/work/feat-x/SPEC.md": "# Spec\n\n## Problem\n\nThe till is slow.\n",
    ".ged/work/feat-x/NOTES.md": "# Notes\n\n",
    ".ged/runtime/feat-x/checkpoints.json": checkpoint(
        planAcceptance={"status": "accepted"}, taskCheckpoints=PASSED
    ),
    ".ged/runtime/main/checkpoints.json": checkpoint(lifecycleStatus="closed"),
    ".ged/runtime/broken/checkpoints.json": "{",
}
