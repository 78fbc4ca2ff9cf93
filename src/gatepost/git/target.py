from gatepost.git import Git


def likely_target(git: Git) -> str | None:
    """The branch that work lands on, in a clone that has not been told."""
    head = git.attempt("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").text
    usual = (
        name
        for name in ("main", "master", "trunk")
        if git.resolve(f"refs/heads/{name}") or git.resolve(f"refs/remotes/origin/{name}")
    )
    return head.removeprefix("refs/remotes/origin/") or next(usual, None) or git.current_branch()
