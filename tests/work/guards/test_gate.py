import pytest

from gatepost.app.gates import gate_set
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind
from gatepost.core.calls.gate import GateInput
from gatepost.core.calls.mode import Mode
from gatepost.core.error import GatepostError
from gatepost.core.finding import Health
from gatepost.shell.analysis import Surroundings, analyse
from gatepost.work.guards.findings import guard_findings
from gatepost.work.guards.gate import GuardGate
from tests.support.repo import Repo
from tests.work.guards.test_commit import TOKEN

HEADER = "SPDX-License-Identifier: MIT"


def listener(repo, policy="", files=None):
    repo.govern(f"[guards]\n{policy}", files)
    app = repo.app()
    gate = GuardGate(app.clone)
    surroundings = Surroundings.of(app.places, app.env)

    def evaluate(command="", *, tool=Tool.SHELL, mode=Mode.AUTO, suspended=False, **fields):
        action = Action(tool=tool, name="tool", cwd=str(repo.path), command=command, **fields)
        event = Event(
            moment=EventKind.BEFORE_CALL,
            host="claude",
            session="s",
            cwd=str(repo.path),
            action=action,
        )
        return gate.evaluate(GateInput(event, analyse(action, surroundings), mode, suspended))

    return evaluate


def rules(evaluate, *commands):
    return [remark.refusal.code if (remark := evaluate(command)) else None for command in commands]


def test_every_way_to_skip_hooks_is_refused_in_every_mode(repo):
    evaluate = listener(repo)
    commands = [
        "git commit --no-verify -m x",
        "git add . && git commit -anm x",
        "git commit -m x --no-verif",
        "git push --no-verify",
        "git -c core.hooksPath=/dev/null commit -m x",
        "HUSKY=0 git commit -m x",
        "env SKIP=ruff git commit -m x",
        "export LEFTHOOK=0; git commit -m x",
        "sh -c 'git merge --no-verify topic'",
    ]
    assert rules(evaluate, *commands) == ["skipped-hooks"] * len(commands)
    assert all(evaluate(commands[0], mode=mode).refusal for mode in Mode)
    assert evaluate(commands[0], suspended=True) is None


def test_what_only_looks_like_skipping_hooks_passes(repo):
    commands = [
        "git commit -m --no-verify",
        "git commit -mnothing -uno",
        "git commit --mess -n -- -n",
        "git push -n",
        "git merge -n topic",
        "git log -n 1",
        "echo git commit --no-verify",
        "HUSKY=1 git commit -m x",
    ]
    assert rules(listener(repo), *commands) == [None] * len(commands)


def test_a_message_is_judged_early_where_the_command_spells_it_out(repo):
    evaluate = listener(repo, "conventional = true")
    heredoc = "git commit -m \"$(cat <<'E'\n{}\n\nWhy.\nE\n)\""
    wrong = [
        "git add -A && git commit -am Wrong",
        heredoc.format("Wrong"),
        "git commit -F - <<E\nWrong\nE",
    ]
    assert rules(evaluate, *wrong) == ["commit-message"] * 3
    unsure = [heredoc.format("fix: it"), 'git commit -m "$WORDS"', "git commit --amend --no-edit"]
    assert rules(evaluate, *unsure, "git commit --fixup HEAD -m Why") == [None] * 4


def test_a_protected_branch_is_refused_early_unless_the_call_leaves_it_first(repo):
    evaluate = listener(repo, "protected = ['main']")
    Repo.create(repo.path / "nested")
    commands = [
        "git add -A && git commit -m x",
        "git switch -c topic && git commit -m x",
        "git -C nested commit -m x",
    ]
    assert rules(evaluate, *commands) == ["protected-branch", None, None]


def test_a_staged_credential_is_refused_early_only_if_it_is_sure_to_be_committed(repo):
    evaluate = listener(repo)
    repo.write({"conf": TOKEN})
    repo.git("add", "conf")
    commands = ["git commit -m x", "git reset conf && git commit -m x", "git commit -m x README.md"]
    assert rules(evaluate, *commands) == ["secret", None, None]


def test_declared_hooks_have_to_be_installed(repo):
    evaluate = listener(repo, "drift = true", {".githooks/pre-commit": "#!/bin/sh\n"})
    refusal = evaluate("git commit -m x").refusal
    assert [(finding.health, finding.next) for finding in guard_findings(repo.app().clone)] == [
        (Health.WARNING, refusal.next)
    ]
    repo.git(*refusal.next.split()[1:])
    assert evaluate("git commit -m x") is None
    assert [finding.health for finding in guard_findings(repo.app().clone)] == [Health.OK]


@pytest.mark.parametrize(
    ("command", "file", "config", "token"),
    [
        (
            "gh pr create --fill",
            "gh/hosts.yml",
            "github.com:\r\n  users:\r\n    a:\r\n  user: {}\r\n",
            "GH_TOKEN",
        ),
        (
            "glab mr create",
            "glab-cli/config.yml",
            "\ufeffhosts:\n  gitlab.com:\n    user: {}\n",
            "GITLAB_TOKEN",
        ),
    ],
)
def test_a_forge_is_changed_only_as_the_expected_account(repo, home, command, file, config, token):
    program = command.split()[0]
    evaluate = listener(repo, f"{program} = 'Team'")
    refused = f"{program}-identity"
    assert rules(evaluate, command, f"{program} issue list", f"{program} auth login") == [
        refused,
        None,
        None,
    ]
    for content, expected in [
        ("[", refused),
        (config.format("private"), refused),
        (config.format("team"), None),
    ]:
        Repo(home).write({f".config/{file}": content})
        assert rules(evaluate, command) == [expected]
    assert rules(evaluate, f"{token}=other {command}") == [refused]


@pytest.mark.parametrize(
    ("path", "content", "fixed"),
    [
        ("src/new.py", "a = 1\n", f"# {HEADER}\n\na = 1\n"),
        ("run.sh", "#!/bin/sh\r\ntrue\r\n", f"#!/bin/sh\r\n# {HEADER}\r\n\r\ntrue\r\n"),
        ("lib.rs", "#![no_std]\n", f"// {HEADER}\n\n#![no_std]\n"),
        ("a.php", "<?php\n\necho 1;\n", f"<?php\n// {HEADER}\n\necho 1;\n"),
        ("a.css", "\ufeffa {}", f"\ufeff/* {HEADER} */\n\na {{}}"),
        ("page.php", "<html>\n", None),
        ("old.py", "a = 2\n", None),
        ("build/out.py", "a = 1\n", None),
        ("../outside.py", "a = 1\n", None),
    ],
)
def test_a_new_source_file_gets_its_header_as_it_is_written(repo, path, content, fixed):
    evaluate = listener(repo, "spdx = 'MIT'", {"old.py": "a = 1\n", ".gitignore": "build/\n"})
    remark = evaluate(tool=Tool.WRITE, paths=(path,), content=content)
    assert (remark and (remark.rewritten.paths, remark.rewritten.content)) == (
        fixed and ((path,), fixed)
    )


def test_the_guards_go_with_the_work_gate(repo):
    assert not gate_set(repo.app()).gates
    repo.govern("[work]\nenabled = false")
    assert not gate_set(repo.app()).gates


def test_an_exemption_that_is_no_pattern_is_a_fault_of_the_policy(repo):
    with pytest.raises(GatepostError, match="not a gitignore pattern"):
        listener(repo, "exempt.secrets = ['!']")
