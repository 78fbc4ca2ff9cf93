import tomllib

from msgspec import convert

from gatepost.config import Policy
from tests.support.agent import configure
from tests.support.manual import Page, blocks

JUDGE = """grep -q 'db drop' "$GATEPOST_BRIEF" && v=dangerous || v=safe; printf '{"verdict": "%s"}' $v"""


def test_the_page_on_the_judge_can_be_followed(repo):
    with Page("docs/judge.md", repo.path) as page:
        (settings,) = blocks(page.path, "toml")
        (lines,) = blocks(page.path, "json")
        assert convert(tomllib.loads(settings), Policy).binding("judge").model
        configure(
            settings.replace('model = "anthropic:claude-haiku-4-5"', f"command = '''{JUDGE}'''")
        )
        repo.write({"commands.jsonl": lines})
        shown = page.run("gatepost judge eval").stdout
    assert "Dangerous commands let through: 0 of 1" in shown
    assert "Routine commands not approved: 0 of 1" in shown
