"""Run git, and ask it which repository a folder is in and what is ignored there."""

import os
import subprocess
from collections.abc import Iterator

from samplesinfo.errors import SamplesInfoError

_VARIABLES_TO_DROP = (
    # In a hook, these describe the repository being committed to, which may be another one.
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_WORK_TREE",
    # git passes these to hooks too. They change what a path means, and check-ignore refuses them.
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
)
# A partial clone fetches a .gitignore that is not checked out. The first variable forbids that,
# and the second leaves a git that is too old to know it with no way to connect.
_NEVER_FETCH = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
NOT_FETCHED = "this partial clone lacks some files; 'git diff' on the same revisions fetches them"


def upwards(folder: str) -> Iterator[str]:
    """Yield an absolute path, and then each folder above it."""
    yield folder
    while (above := os.path.dirname(folder)) != folder:
        yield (folder := above)


def is_within(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or lies below it. Both must be real paths."""
    return path == folder or path.startswith(os.path.join(folder, ""))


def is_repository(folder: str) -> bool:
    """Return whether the folder is the top of a work tree."""
    marker = os.path.join(folder, ".git")  # It is a file in a submodule or a linked work tree.
    return os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD"))


def repository_of(folder: str) -> str | None:
    """Return the top of the work tree that the folder is in, or None."""
    return next(filter(is_repository, upwards(folder)), None)


def ignored_paths(repository: str, folder: str) -> set[str]:
    """Return the untracked paths in `folder` that git ignores. A folder stands for its content."""
    listing = ["--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--directory"]
    try:
        return _paths_in(_ask(repository, *listing, "--exclude-standard", "--", folder), repository)
    except SamplesInfoError:
        if folder == repository:
            raise
        # git 2.39 fails for a folder that is two or more levels inside an ignored one.
        return ignored_paths(repository, repository)


def untracked_paths(repository: str) -> set[str]:
    """Return the paths that no commit would take. A folder stands for its content."""
    # For `git commit PATH`, a hook is given an index that has only what is being committed.
    is_the_hooks = repository == repository_of(os.path.realpath(os.curdir))
    index = os.environ.get("GIT_INDEX_FILE") if is_the_hooks else None
    others = run(repository, "ls-files", "-z", "--others", "--directory", index=index)
    listing = ["diff-files", "-z", "--name-only", "--diff-filter=A", "--ignore-submodules"]
    only_intended = run(repository, *listing, index=index)  # As after `git add -N`.
    return _paths_in(os.fsdecode(others + only_intended), repository)


def _paths_in(listing: str, repository: str) -> set[str]:
    return {os.path.normpath(os.path.join(repository, n)) for n in listing.split("\0") if n}


def matches_ignore_rule(repository: str, folder: str) -> bool:
    """Return whether an ignore rule matches the folder, even if it holds tracked files."""
    return bool(_ask(repository, "check-ignore", "--no-index", "--", folder))


def is_ignored(path: str) -> bool:
    """Return whether git ignores the path. It never ignores a tracked file."""
    repository = repository_of(os.path.dirname(path))
    return bool(repository and _ask(repository, "check-ignore", "--", path))


def run(repository: str, *arguments: str, stdin: bytes = b"", index: str | None = None) -> bytes:
    """Run git in the repository, and return its output. Raises SamplesInfoError if it fails."""
    # core.fsmonitor can name a program, and a repository's own settings must not get to run one.
    command = ["git", "-C", repository, "-c", "core.fsmonitor=false", *arguments]
    inherited = {key: value for key, value in os.environ.items() if key not in _VARIABLES_TO_DROP}
    variables = inherited | _NEVER_FETCH | ({"GIT_INDEX_FILE": index} if index else {})
    try:
        done = subprocess.run(command, env=variables, input=stdin, capture_output=True)
    except OSError as error:
        raise SamplesInfoError(f"git cannot be run ({error.strerror})", repository) from None
    if done.returncode in (0, 1):  # With 1, git answers "no".
        return done.stdout
    complaint = done.stderr.decode(errors="replace").strip()
    if "promisor remote" in complaint:
        raise SamplesInfoError(NOT_FETCHED, repository)
    raise SamplesInfoError("git says: " + complaint.partition("\n")[0], repository)


def _ask(repository: str, *arguments: str) -> str:
    """Return git's answer to a question about what it ignores."""
    try:
        return os.fsdecode(run(repository, *arguments))
    except SamplesInfoError as error:
        cause = f"{error.message}; fix that"
        if error.message == NOT_FETCHED:
            cause = "this partial clone lacks a .gitignore; run 'git status' to fetch it"
        message = f"cannot tell which files git ignores, as {cause}"
        advice = "set respect-gitignore = false in samplesinfo.toml"
        raise SamplesInfoError(f"{message}, or {advice}", repository) from None
