"""Each rule, seen to fire under each mechanism. The repository and HOME lie in the temporary directory here."""

import os
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from gatepost.app.sandbox import sandbox
from gatepost.confinement.rules import HostPaths
from gatepost.system import process
from tests.support.cli import PROGRAM

pytestmark = pytest.mark.live

# How a container or a security module leaves a process: with no right to make mounts.
NO_MOUNTS = ["setpriv", "--bounding-set=-sys_admin"]


class ConfinedShell:
    def __init__(self, repo, home, mechanism):
        self.repo = repo
        self.mechanism = mechanism
        self.checkout = home / ".cache/gatepost/checkouts/one"
        repo.govern("")
        repo.git("worktree", "add", "--quiet", "--detach", self.checkout)

    def run(self, command, writes=True, host=None):
        app = self.repo.app()
        box = sandbox(app, app.policy, host and HostPaths(host))
        assert box.mechanism == self.mechanism.split()[0]
        with box.confine(process.shell(command), app.env, self.checkout, writes=writes) as (
            argv,
            env,
        ):
            outer = NO_MOUNTS if self.mechanism == "landlock alone" else []
            return process.run([*outer, *argv], cwd=self.checkout, env=env, timeout=120)

    def says(self, command, **options):
        outcome = self.run(command, **options)
        assert outcome.succeeded, outcome.output
        return outcome.stdout.strip()

    def can_write(self, path, **options):
        return self.says(f"(echo x >> {quoted(path)}) && echo yes || echo no", **options) == "yes"

    def sees(self, path, **options):
        return self.says(f"cat {quoted(path)} || :", **options)


def quoted(path):
    return shlex.quote(str(path))


def put(path, text="private"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture(params=["bubblewrap", "landlock", "landlock alone"])
def confined(request, repo, home):
    if request.param != "bubblewrap":
        put(home / "bin/bwrap", "#!/bin/sh\nexit 1").chmod(0o755)
        os.environ["PATH"] = f"{home}/bin:{os.environ['PATH']}"
    return ConfinedShell(repo, home, request.param)


def test_a_writer_changes_its_checkout_and_a_reader_does_not(confined):
    assert not confined.can_write("README.md", writes=False)
    assert not confined.can_write("new", writes=False)
    confined.says(
        "echo more >> README.md && mkdir a && echo x > a/b && mv a/b c && rm gatepost.toml"
    )
    assert (confined.checkout / "c").exists()


def test_nothing_else_of_the_users_can_be_written(confined, repo, home, tmp_path):
    repo.git("worktree", "add", "--quiet", "--detach", tmp_path / "second")
    for path in [
        repo.path / "README.md",
        repo.path / ".git/refs/heads/main",
        tmp_path / "second/README.md",
        put(home / ".bashrc"),
        home / ".config/gatepost/config.toml",
        put(confined.checkout.with_name("two") / "file"),
    ]:
        assert not confined.can_write(path), path


def test_new_dotfiles_go_to_a_layer_that_is_thrown_away(confined, home):
    old = put(home / ".config/tool/old")
    (home / ".link").symlink_to(".config/tool/old")
    made = (
        "mkdir -p ~/.new ~/.config/new ~/.local/share/new && echo x > ~/.new/file && cat "
        "~/.new/file ~/.link"
    )
    assert confined.run(made).stdout == (
        "" if confined.mechanism == "landlock alone" else "x\nprivate"
    )
    assert not any((home / name).exists() for name in (".new", ".config/new", ".local/share/new"))
    assert confined.sees(home / ".new/file") == ""
    assert not confined.can_write(home / ".link")
    assert not confined.run("rm -r ~/.config/tool || mv ~/.config/tool ~/.config/moved").succeeded
    assert old.read_text() == "private"


def test_a_remote_on_this_machine_can_be_fetched_from_and_not_pushed_to(confined, repo, tmp_path):
    repo.git("clone", "--quiet", "--bare", ".", tmp_path / "hub.git")
    repo.git("remote", "add", "hub", tmp_path / "hub.git")
    assert not confined.run("git push --force hub HEAD~:refs/heads/main").succeeded
    assert confined.says("git ls-remote hub refs/heads/main").split()[0] == repo.tip()


def test_a_key_or_a_password_that_gateposts_own_settings_name_is_withheld(confined, home):
    os.environ["HOUSE_MODEL"] = "sesame"
    own = '[roles.judge]\nmodel = "openai:m"\nkey_env = "HOUSE_MODEL"\nbase_url = "http://me:sesame@127.0.0.1"'
    assert confined.sees(put(home / ".config/gatepost/config.toml", own)) == ""
    assert "sesame" not in confined.says("env")


def test_git_reads_and_cannot_move_the_target(confined, repo):
    tip = repo.tip()
    assert (
        confined.says("echo x > new; git status --short; git log -1 --format=%H; git diff HEAD")
        == f"?? new\n{tip}"
    )
    assert not confined.run("git update-ref refs/heads/main HEAD~").succeeded
    assert repo.tip() == tip


def test_a_protected_directory_cannot_be_moved_aside(confined, repo, tmp_path):
    assert not confined.run(f"mv {tmp_path} {tmp_path}.moved").succeeded
    assert repo.files()


def test_the_ledgers_keys_and_credentials_are_hidden(confined, repo, home):
    for path in [
        repo.path / ".git/gatepost/ledger.sqlite",
        home / ".local/state/gatepost/keys/signing",
        home / ".ssh/id_ed25519",
        home / ".netrc",
        home / ".cache/huggingface/token",
        home / ".claude/.credentials.json",
    ]:
        put(path)
        assert confined.sees(path) == ""
        confined.can_write(path)
        assert path.read_text() == "private"
    assert confined.sees(put(home / ".gitconfig", "# public")) == "# public"


def test_a_process_outside_is_no_way_round(confined, home):
    key = put(home / ".ssh/id_ed25519")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"GH_TOKEN": "dummy"}) as outside:
        assert confined.sees(f"/proc/{outside.pid}/root{key}") == ""
        assert confined.sees(f"/proc/{outside.pid}/environ") == ""


def test_a_registry_setting_is_hidden_only_when_it_holds_a_credential(confined, home):
    assert confined.sees(put(home / ".npmrc", "fund=false")) == "fund=false"
    assert confined.sees(put(home / ".npmrc", "//example.com/:_authToken=abc")) == ""


def test_the_policy_opens_further_paths_but_never_the_ledger(confined, home):
    confined.repo.govern('[workspace]\nwritable = ["~/data", "~/.local"]\nreadable = ["~/.netrc"]')
    assert confined.sees(put(home / ".netrc")) == "private"
    assert confined.can_write(home / "data/file")
    assert confined.sees(put(home / ".local/state/gatepost/ledger.sqlite")) == ""


def test_opening_home_leaves_the_credentials_and_gateposts_own_files_protected(confined, home):
    confined.repo.govern('[workspace]\nwritable = ["~"]')
    assert confined.can_write(put(home / ".dotfile"))
    assert confined.sees(put(home / ".ssh/id_ed25519")) == ""
    assert not confined.can_write(home / ".config/gatepost/config.toml")


def test_a_variable_that_the_policy_names_brings_its_file(confined, home):
    os.environ["KUBECONFIG"] = str(put(home / ".kube/test"))
    assert confined.sees(home / ".kube/test") == ""
    confined.repo.govern('[workspace]\nenv = ["KUBECONFIG"]')
    assert confined.sees(home / ".kube/test") == "private"
    assert confined.sees(put(home / ".kube/config")) == ""


def test_a_host_keeps_its_own_login_and_state_but_cannot_change_its_settings(confined, home):
    login = put(home / ".claude/.credentials.json")
    other = put(home / ".codex/auth.json")
    assert confined.sees(login, host="claude") == "private"
    assert confined.sees(other, host="claude") == ""
    assert confined.can_write(login, host="claude", writes=False)
    assert not confined.can_write(home / ".claude/settings.json", host="claude")
    assert not confined.can_write(home / ".claude/hooks/new", host="claude")


def test_scratch_space_and_caches_are_writable_for_a_reader_too(confined, home, tmp_path):
    assert confined.can_write(put(home / ".cache/pip/entry"), writes=False)
    assert confined.can_write(put(tmp_path / "counter"), writes=False)
    assert confined.can_write(put(tmp_path / "logs/old").with_name("new"), writes=False)
    confined.says('file=$(mktemp) && echo x > "$file" && rm "$file"', writes=False)
    # Landlock alone cannot open a directory to new files and keep a part of it shut.
    assert confined.can_write(tmp_path / "new", writes=False) == (
        confined.mechanism != "landlock alone"
    )


@pytest.mark.parametrize("confined", ["landlock alone"], indirect=True)
def test_a_link_that_stands_where_the_scratch_directory_belongs_is_not_used(confined, tmp_path):
    os.environ["TMPDIR"] = str(tmp_path)
    (tmp_path / f"gatepost-scratch-{os.getuid()}").symlink_to(put(tmp_path / "theirs/file").parent)
    assert "is not a directory of yours" in confined.run("mktemp").output


def test_loopback_pipes_and_exit_codes_work_as_they_do_outside(confined):
    with socket.create_server(("127.0.0.1", 0)) as server:
        confined.says(
            f'{sys.executable} -c "import socket; socket.create_connection({server.getsockname()})"'
        )
    assert confined.run("yes | head -1; exit 7").output == "y\n"
    assert confined.run("exit 7").exit_code == 7


def test_a_daemon_that_a_confined_process_starts_is_ended(confined):
    pid = confined.says("setsid sleep 600 >/dev/null 2>&1 & echo $!")
    assert not Path(f"/proc/{pid}").exists()


def test_a_confined_process_is_no_operator(confined):
    outcome = confined.run(f"{PROGRAM} --json goal force-done 1 --reason mine")
    assert outcome.exit_code == 1
    assert "operator" in outcome.stdout


def test_doctor_warns_only_where_landlock_has_no_mounts(confined):
    alone = confined.mechanism == "landlock alone"
    said = subprocess.run(
        [*(NO_MOUNTS if alone else []), PROGRAM, "doctor"],
        cwd=confined.repo.path,
        capture_output=True,
    )
    assert (b"no mount namespace" in said.stdout) == alone


def failure_of_the_implementer(confined, binding):
    confined.repo.govern(f'[checks]\ntest = "true"\n[roles.implementer]\n{binding}')
    confined.repo.gatepost("goal", "add", "Write a file")
    outer = NO_MOUNTS if confined.mechanism == "landlock alone" else []
    return subprocess.run(
        [*outer, PROGRAM, "run"], cwd=confined.repo.path, capture_output=True, text=True
    ).stdout


def test_a_role_that_commits_is_told_that_gatepost_does(confined):
    said = failure_of_the_implementer(
        confined, 'command = "echo x > new && git add new && git commit -m New"'
    )
    assert "leave the changes in the files, and Gatepost commits them" in said


@pytest.mark.parametrize("confined", ["landlock alone"], indirect=True)
@pytest.mark.parametrize("binding", ['host = "codex"', 'command = "echo x > BESIDE/log"'])
def test_what_fails_for_want_of_mounts_names_the_ways_on(live, confined, tmp_path, binding):
    live("codex")
    said = failure_of_the_implementer(confined, binding.replace("BESIDE", str(tmp_path)))
    assert all(way in said for way in ("$TMPDIR", "confine = false", "bwrap --ro-bind"))
