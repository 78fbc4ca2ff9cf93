"""git: its global options, and the subcommands whose effect depends on more than a flag."""

import os
import re

from msgspec.structs import replace

from gatepost.core.calls.effect import (
    Branches,
    EffectKind,
    GitCall,
    GitEffect,
    Hazard,
    Integration,
    PathDetail,
)
from gatepost.shell.arguments import Arguments, Syntax
from gatepost.shell.call import Call
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs import dispatch
from gatepost.shell.programs.git_effects import (
    branch_by_now,
    branch_named,
    checkout_root,
    pushed_branch,
    range_to,
    record_discard_all,
    record_git,
    record_in_repository,
    record_pathspec,
    record_removal,
    record_setting,
    record_switch,
)
from gatepost.shell.programs.network import judge_address
from gatepost.shell.repository import has_branch, worktrees
from gatepost.shell.value import DOWNLOADED, HOLE, NOTHING, UNKNOWN, Selection, Value, joined

_ABBREVIATED = Names("git.abbreviated")
_NAMES_ONLY = Names("git.names_only")
_REVISION = re.compile(r"HEAD|FETCH_HEAD|ORIG_HEAD|@|[0-9a-f]{7,64}|.*[~^].*|.*@\{.*")


def git(call: Call, leading: Arguments) -> Value:
    """Apply git's global options, and follow the subcommand by its own table."""
    directory = leading.value("--git-dir") or call.state.value("GIT_DIR")
    tree = leading.value("--work-tree") or call.state.value("GIT_WORK_TREE")
    if tree:
        call.enter(tree)
    elif directory:
        call.enter(Value(directory.text.rstrip("/").removesuffix(".git") or "."))
    for setting in leading.values("-c", "--config-env"):
        name, _, text = setting.text.partition("=")
        record_setting(call, name, replace(setting, text=text))
    if not leading.rest:
        return UNKNOWN
    subcommand, *words = leading.rest
    settings = tuple(setting.shown for setting in leading.values("-c"))
    arguments = tuple(word.shown for word in words)
    call.describe(git=GitCall(call.cwd, subcommand.shown, arguments, settings))
    program = call.trace.knowledge.program(f"git {subcommand.text}")
    if not program:
        call.unlisted(f"`git {subcommand.shown}`", [Value("git"), *leading.rest])
    elif [word.text for word in words] not in (["-h"], ["--help"]):
        return dispatch.follow(call, program, [_in_full(word) for word in words])
    return UNKNOWN


def _in_full(word: Value) -> Value:
    """Return the risky option that a word abbreviates, or else the word."""
    for option in _ABBREVIATED.words:
        if len(word.text) > 2 and option.startswith(word.text):
            return Value(option)
    return word


def _subcommand(call: Call) -> str:
    found = call.described.git
    return found.subcommand if found else ""


def show(call: Call, arguments: Arguments) -> Value:
    """Follow a subcommand that prints history, and with it the content of the files it is given."""
    if arguments.has(*_NAMES_ONLY.words):
        return listing(call, arguments)
    subcommand = _subcommand(call)
    if subcommand == "log" and not arguments.has("-p", "--patch"):
        return UNKNOWN
    operands = arguments.operands
    if subcommand == "grep" and not arguments.has("-e"):
        operands = operands[1:]
    for word in operands:
        path = Value(word.text.rpartition(":")[2])
        like_a_file = ("." in path.text or "/" in path.text) and ".." not in path.text
        if path.exact and like_a_file and call.cwd:
            call.touch(EffectKind.READ, path)
            call.disk.read.discard(call.path(path))  # a commit's version is not what is there now
    return UNKNOWN


def listing(call: Call, arguments: Arguments) -> Value:
    """Return the output of a subcommand that prints the names of files."""
    if not call.cwd:
        return UNKNOWN
    names = tuple(os.path.basename(text) for text in arguments.texts)
    if not all(name.startswith("*.") for name in names):
        names = ()
    return Value(HOLE, among=(Selection(call.path(Value(".")), names),))


def rev_parse(call: Call, arguments: Arguments) -> Value:
    if arguments.flags == {"--show-toplevel"}:
        return Value(checkout_root(call) or HOLE)
    if arguments.flags & {"--git-dir", "--git-common-dir", "--absolute-git-dir"}:
        return Value(f"{checkout_root(call) or HOLE}/.git")
    if arguments.has("--abbrev-ref") and arguments.texts == ["HEAD"]:
        return branch_by_now(call)
    return UNKNOWN


def _own_branch(call: Call) -> Value:
    """Return a name for the current branch: its own if that is known, or else HEAD."""
    name = branch_by_now(call)
    return name if name.exact else Value("HEAD")


def add(call: Call, arguments: Arguments) -> None:
    forced = arguments.has("-f", "--force")
    for word in arguments.operands:
        if forced or os.path.isfile(call.path(word)):
            call.touch(EffectKind.READ, word)
    if forced and (
        arguments.has("-A", "--all") or checkout_root(call) in map(call.path, arguments.operands)
    ):
        call.danger(Hazard.SECRET, f"`{call.words}`, which stages ignored files too")


def commit(call: Call, _: Arguments) -> None:
    record_git(call, EffectKind.COMMIT)
    call.exposes(call.output, "committing")


def integrate(call: Call, arguments: Arguments) -> None:
    subcommand = _subcommand(call)
    if subcommand == "rebase" and len(arguments.operands) > 1:
        record_switch(call, branch_named(arguments.operands[1].shown))
    if subcommand == "am" and any(
        call.read(patch).downloaded for patch in arguments.operands or [Value("-")]
    ):
        call.unknown("a downloaded patch")
    if subcommand == "pull":
        judge_address(call, arguments.operand(0))
        record_git(call, EffectKind.GIT_FETCH)
    path = checkout_root(call) or call.cwd
    aborts = arguments.has("--abort", "--quit")
    incoming = _incoming(subcommand, arguments)
    effect = Integration(
        part=call.part, path=path, subcommand=subcommand, aborts=aborts, incoming=incoming
    )
    record_in_repository(call, effect)


def _incoming(subcommand: str, arguments: Arguments) -> str:
    """Return the range of commits that an integration brings in, as far as they have been fetched."""
    first = arguments.value("--onto") or arguments.operand(0)
    if not first.exact or arguments.has("--abort", "--quit", "--continue", "--skip"):
        return ""
    revision = first.text or "@{upstream}"
    match subcommand:
        case "pull" if len(arguments.operands) > 1 and arguments.operands[1].exact:
            return f"HEAD...{revision}/{arguments.texts[1]}"
        case "pull":
            return "HEAD...@{upstream}"
        case "merge":
            return f"HEAD...{revision}"
        case "rebase":
            return f"HEAD..{revision}"
        case "cherry-pick":
            return revision if ".." in revision else f"{revision}^..{revision}"
        case "revert":
            return f"{revision}..{revision}^"
        case _:
            return ""


def fetch(call: Call, arguments: Arguments) -> None:
    record_git(call, EffectKind.GIT_FETCH)
    judge_address(call, arguments.operand(0))
    for refspec in arguments.texts[1:]:
        source, _, local = refspec.partition(":")
        if local.startswith("refs/remotes/"):
            same_remote = arguments.texts[0] == local.split("/")[2]
            name = os.path.basename(local)
            if not same_remote or os.path.basename(source) != name:
                # Catching up with that upstream would then move the branch of this name.
                record_git(call, EffectKind.REF, branch_named(name))
        elif local:
            if refspec.startswith("+") or arguments.has("-f", "--force"):
                call.danger(Hazard.HISTORY)
            record_git(call, EffectKind.REF, branch_named(local.removeprefix("refs/heads/")))


def push(call: Call, arguments: Arguments) -> None:
    remote = arguments.operand(0)
    refspecs = arguments.texts[1:]
    if re.search(r"://|@.*:", remote.text) or _is_new_remote(call, remote.text):
        call.network(EffectKind.SEND, remote.shown)
    names_a_tag = any(re.match(r"refs/tags/|v?\d+\.\d|tag$", refspec) for refspec in refspecs)
    if names_a_tag or arguments.has("--tags", "--follow-tags"):
        call.danger(Hazard.PUBLISH, f"`{call.words}`, since a pushed tag often starts a release")
    for refspec in refspecs:
        if refspec.startswith(("+", ":")):
            call.danger(Hazard.HISTORY)
        record_git(call, EffectKind.PUSH, pushed_branch(refspec))
    if not refspecs:
        everything = arguments.has("--all", "--branches")
        record_git(call, EffectKind.PUSH, Branches.ALL if everything else Branches.CURRENT)


def _is_new_remote(call: Call, name: str) -> bool:
    """Return whether an earlier `git remote` in this call has set the remote up."""
    return name != "origin" and any(
        part.git and part.git.subcommand == "remote" and name in part.git.arguments[1:2]
        for part in call.trace.parts
    )


def checkout(call: Call, arguments: Arguments) -> None:
    """Follow `git checkout` and `git switch`."""
    words = arguments.operands
    created = arguments.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    paths = []
    if arguments.dashes is not None:
        paths = words[arguments.dashes :]
    elif words and _subcommand(call) == "checkout" and not created:
        paths = words if _is_path(call, words[0]) else words[1:]
    incoming = ""
    if len(words) > len(paths):
        incoming = range_to(call, words[0])
    if paths:
        _discard(call, paths, arguments, incoming)
        return
    if arguments.has("-f", "--force", "--discard-changes", "-p", "--patch", "--pathspec-from-file"):
        record_discard_all(call, incoming)
    if created and arguments.has("-B", "-C", "--force-create"):
        _replace_branch(call, created)
    destination = branch_named((created or joined(words[:1])).shown)
    if destination is Branches.CURRENT and arguments.has("-d", "--detach"):
        destination = Branches.DETACHED
    record_switch(call, destination, incoming)


def _discard(call: Call, paths: list[Value], arguments: Arguments, incoming: str) -> None:
    detail = PathDetail.UNCONFLICTED if arguments.has("--ours", "--theirs") else None
    for path in paths:
        record_pathspec(call, EffectKind.DISCARD, path, detail, incoming)


def _replace_branch(call: Call, name: Value) -> None:
    if not name.exact or (
        has_branch(call.cwd, name.text) is not False and name != branch_by_now(call)
    ):
        call.danger(Hazard.HISTORY, f"`{call.words}`, which replaces the branch {name.shown}")
    record_git(call, EffectKind.REF, branch_named(name.shown))


def _is_path(call: Call, word: Value) -> bool:
    if not word.exact:
        return bool(word.among) or word.text.startswith(HOLE)
    is_branch = has_branch(call.cwd, word.text)
    return not is_branch and (
        os.path.lexists(call.path(word, follow=False))
        or word.text.startswith(":")
        or "*" in word.text
    )


def restore(call: Call, arguments: Arguments) -> None:
    if arguments.has("-S", "--staged") and not arguments.has("-W", "--worktree"):
        record_git(call, EffectKind.STAGE)
    else:
        incoming = range_to(call, arguments.value("-s", "--source") or NOTHING)
        _discard(call, arguments.operands or [Value(":/")], arguments, incoming)


def reset(call: Call, arguments: Arguments) -> None:
    revisions = arguments.operands[: arguments.dashes]
    moves = (
        len(arguments.operands) == 1
        and revisions
        and revisions[0].text != "HEAD"
        and not _is_path(call, revisions[0])
    )
    if arguments.has("--hard", "--merge"):
        record_discard_all(call)
    if moves and arguments.has("--hard", "--merge", "--keep"):
        call.danger(Hazard.HISTORY, f"`{call.words}`, which drops commits from the branch")
    elif moves and (_REVISION.fullmatch(revisions[0].text) or "." not in revisions[0].text):
        record_git(call, EffectKind.REF, branch_named(_own_branch(call).text))
    record_git(call, EffectKind.STAGE)


def clean(call: Call, arguments: Arguments) -> None:
    if arguments.has("-X"):
        reached = PathDetail.IGNORED
    elif arguments.has("-x"):
        reached = PathDetail.NOT_TRACKED
    else:
        reached = PathDetail.UNTRACKED
    for path in arguments.operands or [Value(".")]:
        record_pathspec(call, EffectKind.DELETE, path, reached)


def remove(call: Call, arguments: Arguments) -> None:
    record_git(call, EffectKind.STAGE)
    if arguments.has("--cached"):
        return
    for path in arguments.operands:
        if arguments.has("-f", "--force"):
            record_pathspec(call, EffectKind.DELETE, path, PathDetail.TRACKED)
        else:
            # Git refuses to remove what it could not bring back.
            record_pathspec(call, EffectKind.EDIT, path, PathDetail.MOVE)


def branch(call: Call, arguments: Arguments) -> Value:
    if arguments.has("--show-current"):
        return branch_by_now(call)
    lists = arguments.has(
        "-l", "--list", "-a", "-r", "--contains", "--merged", "--no-merged", "--points-at"
    )
    deletes = arguments.has("-d", "--delete")
    sets_upstream = arguments.has("-u", "--set-upstream-to", "--unset-upstream")
    if arguments.has("-M"):
        _replace_branch(call, arguments.operand(-1))
    if deletes or arguments.has("-m", "-M", "--move"):
        names = arguments.operands
        if not deletes and len(names) == 1:
            names = [_own_branch(call), *names]
        for name in names:
            record_git(call, EffectKind.REF, branch_named(name.shown))
    elif sets_upstream or (arguments.operands and not lists):
        record_git(call, EffectKind.REF)
    return UNKNOWN


def stash(call: Call, arguments: Arguments) -> None:
    if arguments.has("-a", "--all") and call.disk.glob(".env", checkout_root(call)):
        call.danger(Hazard.SECRET, f"`{call.words}`, which takes .env away into the repository")
    if arguments.operand(0).text not in ("list", "show", "drop", "clear", "create"):
        call.emit(
            EffectKind.CHANGE,
            checkout_root(call) or call.cwd or "/",
            PathDetail.STASH,
            call.real_cwd,
        )


def config(call: Call, arguments: Arguments) -> Value:
    words = arguments.operands
    verb = ""
    if arguments.operand(0).text in ("get", "set", "unset", "list", "edit", "remove-section"):
        verb = words[0].text
        words = words[1:]
    removes = verb in ("unset", "remove-section")
    removes |= arguments.has("--unset", "--unset-all", "--remove-section")
    reads = verb in ("get", "list")
    reads |= any(flag.startswith(("--get", "--list", "-l")) for flag in arguments.flags)

    files = arguments.values("-f", "--file")
    for file in files:
        call.read(file)
    if verb == "edit" or arguments.has("-e", "--edit"):
        call.unknown()
    elif words and not reads and (len(words) > 1 or removes):
        record_setting(call, words[0].text, joined(words[1:2]))
        if arguments.has("--global", "--system"):
            call.touch(EffectKind.EDIT, Value(call.variable("HOME").text + "/.gitconfig"))
        for file in files:
            call.touch(EffectKind.EDIT, file)
        record_git(call, EffectKind.REF)
    return UNKNOWN


def clone(call: Call, arguments: Arguments) -> None:
    call.network(EffectKind.FETCH)
    for setting in arguments.values("-c", "--config"):
        name, _, text = setting.text.partition("=")
        record_setting(call, name, Value(text))
    source = arguments.operand(0)
    judge_address(call, source)
    folder = Value(os.path.basename(source.text.rstrip("/")).removesuffix(".git"))
    if len(arguments.operands) > 1:
        folder = arguments.operand(1)
    path = call.touch(EffectKind.EDIT, folder)
    if path:
        call.disk.folders.add(path)
        call.disk.written[path] = Value(HOLE, downloaded=not os.path.isdir(call.path(source)))


def worktree(call: Call, arguments: Arguments) -> None:
    verb = arguments.operand(0).text
    folder = arguments.operand(1)
    if verb == "add" and (path := call.touch(EffectKind.EDIT, folder, detail=PathDetail.WORKTREE)):
        call.disk.folders.add(path)
        named = arguments.value("-b", "-B") or arguments.operand(2)
        branch = branch_named(named.shown or os.path.basename(path))
        if branch is Branches.CURRENT or arguments.has("-d", "--detach"):
            branch = Branches.DETACHED
        call.record(
            GitEffect(
                kind=EffectKind.SWITCH, part=call.part, path=path, repository=path, branch=branch
            )
        )
        for replaced in arguments.values("-B"):
            _replace_branch(call, replaced)
    elif verb == "remove":
        _remove_worktree(call, folder, forced=arguments.has("-f", "--force"))


def _remove_worktree(call: Call, folder: Value, *, forced: bool) -> None:
    """Record what goes with a worktree. Unless it is forced, git spares all but ignored files."""
    path = call.path(folder)
    if path and not call.disk.is_folder(path):
        # Git also knows a worktree by the end of its path.
        named = [each for each in worktrees(call.cwd) if each.endswith(f"/{folder.text}")]
        path = named[0] if named else path
    if path in call.disk.folders or os.path.isfile(f"{path}/.git"):
        record_removal(call, path, None if forced else PathDetail.IGNORED)
    elif forced:
        call.danger(Hazard.LOSS)


def sparse_checkout(call: Call, arguments: Arguments) -> None:
    """Follow `git sparse-checkout set`, which deletes the ignored files of folders left out."""
    root = checkout_root(call)
    if not root or arguments.operand(0).text not in ("set", "init"):
        return
    kept = {text.strip("/").partition("/")[0] for text in arguments.texts[1:]}
    for name in sorted(set(os.listdir(root)) - kept):
        if not name.startswith(".") and os.path.isdir(f"{root}/{name}"):
            record_removal(call, f"{root}/{name}", PathDetail.IGNORED)


def each(call: Call, arguments: Arguments) -> None:
    """`git submodule foreach COMMAND` and `git bisect run COMMAND`."""
    texts = [word.text for word in call.args]
    if arguments.texts[:1] == ["deinit"]:
        for path in filter(None, map(call.path, arguments.operands[1:])):
            record_removal(call, path, PathDetail.IGNORED)
    if arguments.texts[:1] in (["foreach"], ["run"]):
        words = call.args[texts.index(arguments.texts[0]) + 1 :]
        call.script(joined(Arguments(words, Syntax(), stop=0).rest, " "))


def check_out_request(call: Call, arguments: Arguments) -> None:
    """`gh pr checkout`."""
    if arguments.texts[:1] != ["checkout"]:
        return
    if arguments.has("-f", "--force"):
        record_discard_all(call)
    else:
        record_switch(call, None)


def download_from_forge(call: Call, arguments: Arguments) -> None:
    """`gh repo clone`, `gh release download` and `gh run download`."""
    if arguments.texts[:2] == ["repo", "clone"]:
        clone(call, Arguments(arguments.operands[2:], Syntax()))
    elif arguments.operand(1).text == "download":
        folder = arguments.value("-D", "--dir")
        if file := arguments.value("-O", "--output"):
            call.write(file, DOWNLOADED)
        elif (path := call.touch(EffectKind.CHANGE, folder or Value("."))) and folder:
            call.disk.written[path] = DOWNLOADED
