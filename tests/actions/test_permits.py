import pytest

from gatepost.ledger.user.asks import AnswerScope
from gatepost.operations.actions import asks


def yes(agent, command):
    reply = agent.approved(agent.command(command))
    assert reply.ruling == "ask"
    return reply


def allowed(agent, *commands):
    return [command for command in commands if agent.shell(command).ruling == "allow"]


@pytest.fixture
def sibling(repo):
    other = repo.create(repo.path.with_name("other"))
    other.write({"unsaved.py": "work = 1\n"})
    return other


def test_a_yes_to_an_unknown_program_covers_that_subcommand_and_the_prompt_says_so(agent):
    assert (
        "`acme build` with no new options, in this session" in yes(agent, "acme build -v a").reason
    )
    covered = ["acme build", "acme build b -v", "acme build src/b.c | tail -3"]
    assert allowed(agent, *covered) == covered
    assert allowed(agent.other(), "acme build") == []


def test_a_yes_to_an_unknown_program_covers_no_new_option_subcommand_or_danger(agent):
    yes(agent, "acme build -v a")
    yes(agent, "acme site list")
    others = [
        "acme build --all",
        "acme check",
        "acme site restart",
        "MODE=all acme build",
        "acme build $TARGET",
        "acme build .env",
        "acme build /etc/hosts",
        "acme build https://example.com/a",
        "acme build production",
        "acme build 'drop table users'",
        "acme build && git push --force",
        "acme build > ~/.bashrc",
        "sudo acme build",
        "ssh web acme build",
    ]
    assert allowed(agent, *others) == []


@pytest.mark.parametrize(
    "command", ["acme delete", "acme app deploy", "acme-publish", "acme db:drop"]
)
def test_a_yes_to_what_is_named_for_harm_covers_only_that_call(agent, command):
    assert "this very call" in yes(agent, f"{command} a").reason
    assert allowed(agent, f"{command} a", f"{command} b") == [f"{command} a"]


def test_a_yes_to_one_package_or_git_alias_covers_no_other(agent):
    yes(agent, "npx @acme/one a")
    yes(agent, "git lg a")
    commands = ["npx @acme/one a b", "git lg b", "npx @acme/two a", "git nuke"]
    assert allowed(agent, *commands) == commands[:2]


@pytest.mark.parametrize(
    ("scope", "here", "later"), [("once", 0, 0), ("session", 1, 0), ("always", 1, 1)]
)
def test_only_an_answer_for_always_outlasts_the_session(agent, repo, scope, here, later):
    agent.can_ask = False
    assert "a yes also covers `acme build`" in agent.shell("acme build a").reason
    asks.allow(repo.app(), 1, for_=AnswerScope(scope))
    assert len(allowed(agent, "acme build b")) == here
    assert len(allowed(agent.other(), "acme build b")) == later


def test_a_yes_to_a_change_in_another_project_opens_it_to_everyday_work(agent, sibling):
    assert "everyday work in" in yes(agent, "echo a > ../other/a.txt").reason
    everyday = ["touch ../other/b.txt", "cd ../other && git add -A && make test"]
    assert allowed(agent, *everyday) == everyday
    assert allowed(agent.other(), *everyday) == []


def test_a_danger_in_an_opened_project_still_asks(agent, sibling):
    yes(agent, "echo a > ../other/a.txt")
    dangers = [
        "rm ../other/unsaved.py",
        "rm -rf ../other",
        "git -C ../other push origin main",
        "cat ../other/.env",
        "echo x > ../other/.git/hooks/pre-commit",
        "touch ../third/a.txt",
    ]
    assert allowed(agent, *dangers) == []


@pytest.mark.parametrize("folder", ["~/.config/acme", "~/Documents", "/etc/acme"])
def test_a_yes_opens_no_folder_that_is_not_a_project(agent, folder):
    assert "remembered" not in yes(agent, f"touch {folder}/a").reason
    assert allowed(agent, f"touch {folder}/b") == []
