"""The page of guarantees and the list of mutations name only what exists."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGE = (ROOT / "docs/guarantees.md").read_text("utf-8")
MUTATIONS = tomllib.loads((ROOT / "scripts/mutations.toml").read_text("utf-8"))["mutation"]


def named_in(text):
    links = re.findall(r"\[([^]]+)]\(\.\./tests/([^)]+)\)", text)
    return {f"{file}::test_{words.replace(' ', '_')}" for words, file in links}


def exists(test):
    file, name = test.split("::")
    path = ROOT / "tests" / file
    return path.is_file() and re.search(
        rf"(?m)^(async )?def {re.escape(name)}\(", path.read_text("utf-8")
    )


def test_every_promise_names_a_test_and_every_named_test_exists():
    promises = re.findall(r"(?m)^\| (?!Promise \|).*", PAGE)
    assert promises
    assert [it for it in promises if not named_in(it)] == []
    assert [it for it in named_in(PAGE) if not exists(it)] == []


def test_every_mutation_finds_its_guard_and_names_a_test_of_the_page():
    sources = {
        it["file"]: (ROOT / "src/gatepost" / it["file"]).read_text("utf-8") for it in MUTATIONS
    }
    assert [it["guard"] for it in MUTATIONS if sources[it["file"]].count(it["old"]) != 1] == []
    assert {it["test"] for it in MUTATIONS} - named_in(PAGE) == set()
