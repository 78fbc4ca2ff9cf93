"""git: its global options, and the subcommands whose effect depends on more than a flag."""

import os
import re

from msgspec.structs import replace

from gatepost.core.calls.effect import (
    Branch,
    Branches,
    Effect,
    EffectKind,
    FileEffect,
    GitCall,
    GitEffect,
    Hazard,
    Integration,
    PathDetail,
)
from gatepost.shell.arguments import Arguments, Syntax
from gatepost.shell.call import Call
from gatepost.shell.disk import nearest_with
from gatepost.shell.knowledge.names import Names
from gatepost.shell.programs import dispatch
from gatepost.shell.repository import current_branch, has_branch
from gatepost.shell.value import DOWNLOADED, HOLE, NOTHING, UNKNOWN, Selection, Value, joined

_ABBREVIATED = Names("git.abbreviated")
_HOOK_SETTINGS = Names("git.hook_settings")
_COMMAND_SETTINGS = Names("git.command_settings")
_PLAIN_SETTINGS = Names("git.plain_settings")
_PLAIN_VALUES = Names("git.plain_values")
_NAMES_ONLY = Names("git.names_only")
_REVISION = re.compile(r"HEAD|FETCH_HEAD|ORIG_HEAD|@|[0-9a-f]{7,64}|.*[~^].*|.*@\{.*")


def git(call: Call, leading: Arguments) -> Value:
    directory = leading.value("--git-dir") or call.state.value("GIT_DIR")
    tree = leading.value("--work-tree") or call.state.value("GIT_WORK_TREE")
    if tree or directory:
        call.enter(
            tree or Value((directory or NOTHING).text.rstrip("/").removesuffix(".git") or ".")
        )
    for setting in leading.values("-c", "--config-env"):
        name, text = setting.text.partition("=")[::2]
        _set(call, name, replace(setting, text=text))
    if not leading.rest:
        return UNKNOWN
    subcommand, *words = leading.rest
    settings = tuple(it.shown for it in leading.values("-c"))
    call.describe(
        git=GitCall(call.cwd, subcommand.shown, tuple(it.shown for it in words), settings)
    )
    program = call.trace.knowledge.program(f"git {subcommand.text}")
    if not program:
        call.unknown(f"`git {subcommand.shown}`")
    elif [it.text for it in words] not in (["-h"], ["--help"]):
        return dispatch.follow(call, program, [_in_full(it) for it in words])
    return UNKNOWN


def _in_full(word: Value) -> Value:
    return next(
        (Value(it) for it in _ABBREVIATED.words if len(word.text) > 2 and it.startswith(word.text)),
        word,
    )


def _set(call: Call, name: str, value: Value) -> None:
    name = name.lower()
    if name in _HOOK_SETTINGS:
        call.danger(Hazard.SETTINGS if "gatepost" in name else Hazard.HOOKS, f"setting {name}")
    elif name.startswith("gatepost"):
        call.danger(Hazard.SETTINGS, f"setting {name}")
    elif name in _COMMAND_SETTINGS:
        call.script(value)
    elif name not in _PLAIN_SETTINGS and f"{name}={value.text}" not in _PLAIN_VALUES:
        call.unknown(f"git's setting {name.replace(HOLE, '…')}")


def _root(call: Call) -> str:
    return nearest_with(call.disk.resolve(call.cwd), ".git") if call.cwd else ""


def _record(call: Call, effect: Effect) -> None:
    """Record an effect in the repository that the command runs in."""
    if call.cwd:
        call.record(replace(effect, repository=call.disk.resolve(call.cwd)))
    else:
        call.unknown(f"`{call.words}` in a directory that cannot be known")


def _emit(call: Call, kind: EffectKind, branch: Branch | None = None) -> None:
    _record(call, GitEffect(kind=kind, part=call.part, branch=branch))


def _switch(call: Call, branch: Branch | None) -> None:
    path = _root(call) or call.cwd
    _record(call, GitEffect(kind=EffectKind.SWITCH, part=call.part, path=path, branch=branch))


def _discard_all(call: Call) -> None:
    _record(call, FileEffect(kind=EffectKind.DISCARD, part=call.part, path=_root(call) or call.cwd))


def _branch(name: str) -> Branch | None:
    """Return the branch that git takes a name for."""
    if name == "HEAD":
        return Branches.CURRENT
    if name == "*":
        return Branches.ALL
    return name or None


def _pushed_branch(refspec: str) -> Branch:
    name = refspec.rpartition(":")[2].removeprefix("refs/heads/")
    if name == "@":
        return Branches.CURRENT
    if name.startswith(HOLE):
        return Branches.ALL
    return _branch(name) or Branches.CURRENT


def _subcommand(call: Call) -> str:
    found = call.described.git
    return found.subcommand if found else ""


def _pathspec(call: Call, kind: EffectKind, word: Value, detail: PathDetail | None) -> None:
    if word.text.startswith(":"):
        word = Value(_root(call) or HOLE)
    elif "*" in word.text:
        word = Value("./" + word.text.replace("*", HOLE))
    first = len(call.trace.effects)
    call.touch(kind, word, recursive=True, follow=False, detail=detail)
    call.trace.effects[first:] = [
        replace(it, repository=call.cwd) for it in call.trace.effects[first:]
    ]


def show(call: Call, arguments: Arguments) -> Value:
    """Subcommands that print history, and with it the content of the files that they are asked for."""
    names_only = arguments.has(*_NAMES_ONLY.words)
    prints_content = _subcommand(call) != "log" or arguments.has("-p", "--patch")
    operands = (
        arguments.operands[1:]
        if _subcommand(call) == "grep" and not arguments.has("-e")
        else arguments.operands
    )
    for word in operands if prints_content and not names_only else ():
        path = Value(word.text.rpartition(":")[2])
        if (
            path.exact
            and ("." in path.text or "/" in path.text)
            and ".." not in path.text
            and call.cwd
        ):
            call.touch(EffectKind.READ, path)
    return listing(call, arguments) if names_only else UNKNOWN


def listing(call: Call, arguments: Arguments) -> Value:
    names = tuple(os.path.basename(it) for it in arguments.texts)
    plain = all(it.startswith("*.") for it in names)
    return (
        Value(HOLE, among=(Selection(call.path(Value(".")), names if plain else ()),))
        if call.cwd
        else UNKNOWN
    )


def rev_parse(call: Call, arguments: Arguments) -> Value:
    if arguments.flags == {"--show-toplevel"}:
        return Value(_root(call) or HOLE)
    if arguments.flags & {"--git-dir", "--git-common-dir", "--absolute-git-dir"}:
        return Value(f"{_root(call) or HOLE}/.git")
    if arguments.has("--abbrev-ref") and arguments.texts == ["HEAD"]:
        return _branch_name(call)
    return UNKNOWN


def _branch_name(call: Call) -> Value:
    """Return the branch that is checked out by this point of the call."""
    for effect in reversed(call.trace.effects):
        if isinstance(effect, GitEffect) and effect.kind is EffectKind.SWITCH:
            return Value(effect.branch if isinstance(effect.branch, str) else HOLE)
    return Value(current_branch(call.cwd) or HOLE)


def _own_branch(call: Call) -> Value:
    """As the name of a ref that moves."""
    name = _branch_name(call)
    return name if name.exact else Value("HEAD")


def add(call: Call, arguments: Arguments) -> None:
    forced = arguments.has("-f", "--force")
    for word in arguments.operands:
        if forced or os.path.isfile(call.path(word)):
            call.touch(EffectKind.READ, word)
    if forced and (
        arguments.has("-A", "--all") or _root(call) in map(call.path, arguments.operands)
    ):
        call.danger(Hazard.SECRET, f"`{call.words}`, which stages ignored files too")


def commit(call: Call, _: Arguments) -> None:
    _emit(call, EffectKind.COMMIT)
    call.exposes(call.output, "committing")


def integrate(call: Call, arguments: Arguments) -> None:
    subcommand = _subcommand(call)
    if subcommand == "rebase" and len(arguments.operands) > 1:
        _switch(call, _branch(arguments.operands[1].shown))
    if subcommand == "am" and any(
        call.read(it).downloaded for it in arguments.operands or [Value("-")]
    ):
        call.unknown("a downloaded patch")
    if subcommand == "pull":
        _emit(call, EffectKind.GIT_FETCH)
    path = _root(call) or call.cwd
    aborts = arguments.has("--abort", "--quit")
    _record(call, Integration(part=call.part, path=path, subcommand=subcommand, aborts=aborts))


def fetch(call: Call, arguments: Arguments) -> None:
    _emit(call, EffectKind.GIT_FETCH)
    for refspec in arguments.texts[1:]:
        source, _, local = refspec.partition(":")
        if local.startswith("refs/remotes/"):
            if arguments.texts[0] != local.split("/")[2] or os.path.basename(
                source
            ) != os.path.basename(local):
                # catching up with it would move that branch
                _emit(call, EffectKind.REF, _branch(os.path.basename(local)))
        elif local:
            if refspec.startswith("+") or arguments.has("-f", "--force"):
                call.danger(Hazard.HISTORY)
            _emit(call, EffectKind.REF, _branch(local.removeprefix("refs/heads/")))


def push(call: Call, arguments: Arguments) -> None:
    remote = arguments.operand(0)
    refspecs = arguments.operands[1:]
    added = [
        it.git.arguments for it in call.trace.parts if it.git and it.git.subcommand == "remote"
    ]
    if re.search(r"://|@.*:", remote.text) or any(
        remote.text in it[1:2] and remote.text != "origin" for it in added
    ):
        call.network(EffectKind.SEND, remote.shown)
    if arguments.has("--tags", "--follow-tags") or any(
        re.match(r"refs/tags/|v?\d+\.\d|tag$", it.text) for it in refspecs
    ):
        call.danger(Hazard.PUBLISH, f"`{call.words}`, since a pushed tag often starts a release")
    for refspec in refspecs:
        if refspec.text.startswith(("+", ":")):
            call.danger(Hazard.HISTORY)
        _emit(call, EffectKind.PUSH, _pushed_branch(refspec.text))
    if not refspecs:
        everything = arguments.has("--all", "--branches")
        _emit(call, EffectKind.PUSH, Branches.ALL if everything else Branches.CURRENT)


def checkout(call: Call, arguments: Arguments) -> None:
    words = arguments.operands
    created = arguments.value("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")
    split = arguments.dashes
    if split is None and _subcommand(call) == "checkout" and not created:
        split = 0 if words and _is_path(call, words[0]) else 1
    paths = words[split:] if split is not None else []
    for path in paths:
        _pathspec(
            call,
            EffectKind.DISCARD,
            path,
            PathDetail.UNCONFLICTED if arguments.has("--ours", "--theirs") else None,
        )
    if paths:
        return
    if arguments.has("-f", "--force", "--discard-changes", "-p", "--patch", "--pathspec-from-file"):
        _discard_all(call)
    if created and arguments.has("-B", "-C", "--force-create"):
        _replace_branch(call, created)
    destination = _branch((created or joined(words[:1])).shown)
    if destination is Branches.CURRENT and arguments.has("-d", "--detach"):
        destination = Branches.DETACHED
    _switch(call, destination)


def _replace_branch(call: Call, name: Value) -> None:
    if not name.exact or (
        has_branch(call.cwd, name.text) is not False and name != _branch_name(call)
    ):
        call.danger(Hazard.HISTORY, f"`{call.words}`, which replaces the branch {name.shown}")
    _emit(call, EffectKind.REF, _branch(name.shown))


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
        _emit(call, EffectKind.STAGE)
        return
    for path in arguments.operands or [Value(":/")]:
        _pathspec(
            call,
            EffectKind.DISCARD,
            path,
            PathDetail.UNCONFLICTED if arguments.has("--ours", "--theirs") else None,
        )


def reset(call: Call, arguments: Arguments) -> None:
    revisions = arguments.operands[: arguments.dashes]
    moves = (
        len(arguments.operands) == 1
        and revisions
        and revisions[0].text != "HEAD"
        and not _is_path(call, revisions[0])
    )
    if arguments.has("--hard", "--merge"):
        _discard_all(call)
    if moves and arguments.has("--hard", "--merge", "--keep"):
        call.danger(Hazard.HISTORY, f"`{call.words}`, which drops commits from the branch")
    elif moves and (_REVISION.fullmatch(revisions[0].text) or "." not in revisions[0].text):
        _emit(call, EffectKind.REF, _branch(_own_branch(call).text))
    _emit(call, EffectKind.STAGE)


def clean(call: Call, arguments: Arguments) -> None:
    which = (
        PathDetail.IGNORED
        if arguments.has("-X")
        else PathDetail.NOT_TRACKED
        if arguments.has("-x")
        else PathDetail.UNTRACKED
    )
    for path in arguments.operands or [Value(".")]:
        _pathspec(call, EffectKind.DELETE, path, which)


def remove(call: Call, arguments: Arguments) -> None:
    _emit(call, EffectKind.STAGE)
    for path in arguments.operands if not arguments.has("--cached") else ():
        # Unless it is forced, git refuses to remove what it could not bring back.
        forced = arguments.has("-f", "--force")
        _pathspec(
            call,
            EffectKind.DELETE if forced else EffectKind.EDIT,
            path,
            PathDetail.TRACKED if forced else PathDetail.MOVE,
        )


def branch(call: Call, arguments: Arguments) -> Value:
    if arguments.has("--show-current"):
        return _branch_name(call)
    lists = arguments.has(
        "-l", "--list", "-a", "-r", "--contains", "--merged", "--no-merged", "--points-at"
    )
    if arguments.has("-M"):
        _replace_branch(call, arguments.operand(-1))
    if arguments.has("-d", "--delete", "-m", "-M", "--move"):
        renamed = (
            [_own_branch(call)]
            if not arguments.has("-d", "--delete") and len(arguments.operands) == 1
            else []
        )
        for name in [*renamed, *arguments.operands]:
            _emit(call, EffectKind.REF, _branch(name.shown))
    elif (arguments.operands and not lists) or arguments.has(
        "-u", "--set-upstream-to", "--unset-upstream"
    ):
        _emit(call, EffectKind.REF)
    return UNKNOWN


def stash(call: Call, arguments: Arguments) -> None:
    if arguments.operand(0).text not in ("list", "show", "drop", "clear", "create"):
        call.emit(EffectKind.CHANGE, _root(call) or call.cwd or "/", PathDetail.STASH, call.cwd)


def config(call: Call, arguments: Arguments) -> Value:
    words = arguments.operands
    verb = (
        words[0].text
        if words and words[0].text in ("get", "set", "unset", "list", "edit", "remove-section")
        else ""
    )
    words = words[1:] if verb else words
    removes = verb in ("unset", "remove-section") or arguments.has(
        "--unset", "--unset-all", "--remove-section"
    )
    reads = verb in ("get", "list") or any(
        it.startswith(("--get", "--list", "-l")) for it in arguments.flags
    )
    for file in arguments.values("-f", "--file"):
        call.read(file)
    if verb == "edit" or arguments.has("-e", "--edit"):
        call.unknown()
    elif words and not reads and (len(words) > 1 or removes):
        _set(call, words[0].text, joined(words[1:2]))
        if arguments.has("--global", "--system"):
            call.touch(EffectKind.EDIT, Value(call.variable("HOME").text + "/.gitconfig"))
        for file in arguments.values("-f", "--file"):
            call.touch(EffectKind.EDIT, file)
        _emit(call, EffectKind.REF)
    return UNKNOWN


def clone(call: Call, arguments: Arguments) -> None:
    call.network(EffectKind.FETCH)
    for setting in arguments.values("-c", "--config"):
        _set(call, setting.text.partition("=")[0], Value(setting.text.partition("=")[2]))
    source = arguments.operand(0)
    name = Value(os.path.basename(source.text.rstrip("/")).removesuffix(".git"))
    if path := call.touch(
        EffectKind.EDIT, arguments.operand(1) if arguments.operands[1:] else name
    ):
        call.disk.folders.add(path)
        call.disk.written[path] = Value(HOLE, downloaded=not os.path.isdir(call.path(source)))


def worktree(call: Call, arguments: Arguments) -> None:
    verb = arguments.operand(0).text
    folder = arguments.operand(1)
    if verb == "add" and (path := call.touch(EffectKind.EDIT, folder, detail=PathDetail.WORKTREE)):
        call.disk.folders.add(path)
        named = arguments.value("-b", "-B") or arguments.operand(2)
        branch = _branch(named.shown or os.path.basename(path))
        if branch is Branches.CURRENT or arguments.has("-d", "--detach"):
            branch = Branches.DETACHED
        call.record(
            GitEffect(
                kind=EffectKind.SWITCH, part=call.part, path=path, repository=path, branch=branch
            )
        )
        for replaced in arguments.values("-B"):
            _replace_branch(call, replaced)
    elif verb == "remove" and arguments.has("-f", "--force"):
        path = call.path(folder)
        if path in call.disk.folders or os.path.isfile(f"{path}/.git"):
            call.record(
                FileEffect(
                    kind=EffectKind.DELETE,
                    part=call.part,
                    path=path,
                    recursive=True,
                    repository=path,
                )
            )
        else:
            call.danger(Hazard.LOSS)


def each(call: Call, arguments: Arguments) -> None:
    """`git submodule foreach COMMAND` and `git bisect run COMMAND`."""
    texts = [it.text for it in call.args]
    if arguments.texts[:1] in (["foreach"], ["run"]):
        words = call.args[texts.index(arguments.texts[0]) + 1 :]
        call.script(joined(Arguments(words, Syntax(), stop=0).rest, " "))


def check_out_request(call: Call, arguments: Arguments) -> None:
    """`gh pr checkout`."""
    if arguments.texts[:1] != ["checkout"]:
        return
    if arguments.has("-f", "--force"):
        _discard_all(call)
    else:
        _switch(call, None)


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
