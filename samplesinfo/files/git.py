"""What git knows of a folder: the repository that it is in, and what is ignored there."""

import os
import subprocess
from collections.abc import Iterator

from samplesinfo.errors import SamplesInfoError

# Under a hook these describe the repository being committed to, which may be another.
_OF_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")


def upwards(folder: str) -> Iterator[str]:
    """An absolute folder, and each one above it."""
    yield folder
    while (above := os.path.dirname(folder)) != folder:
        yield (folder := above)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def is_repository(folder: str) -> bool:
    """In a submodule or a linked work tree, `.git` is a file."""
    marker = os.path.join(folder, ".git")
    return os.path.isfile(marker) or os.path.exists(os.path.join(marker, "HEAD"))


def repository_of(folder: str) -> str | None:
    return next(filter(is_repository, upwards(folder)), None)


def ignored_paths(repository: str, folder: str) -> set[str]:
    """The untracked files and folders in `folder` that git ignores, but not what is in those."""
    listing = ["--literal-pathspecs", "ls-files", "-z", "--others", "--ignored", "--directory"]
    try:
        names = _ask(repository, *listing, "--exclude-standard", "--", folder).split("\0")
    except SamplesInfoError:
        if folder == repository:
            raise
        # git 2.39 fails for a folder that is two or more levels inside an ignored one.
        return ignored_paths(repository, repository)
    return {os.path.normpath(os.path.join(repository, name)) for name in names if name}


def matches_ignore_rule(repository: str, folder: str) -> bool:
    """Also for a folder that has tracked files in it."""
    return bool(_ask(repository, "check-ignore", "--no-index", "--", folder))


def is_ignored(path: str) -> bool:
    """Never for a tracked file, nor outside a repository."""
    repository = repository_of(os.path.dirname(path))
    return bool(repository and _ask(repository, "check-ignore", "--", path))


def _ask(repository: str, *arguments: str) -> str:
    # A repository's own settings must not get to run a program.
    command = ["git", "-C", repository, "-c", "core.fsmonitor=false", *arguments]
    environment = {k: v for k, v in os.environ.items() if k not in _OF_ANOTHER_REPOSITORY}
    try:
        done = subprocess.run(command, env=environment, input=b"", capture_output=True)
    except OSError as error:
        cause = f"git cannot be run ({error.strerror})"
    else:
        if done.returncode in (0, 1):  # With 1, check-ignore says "no".
            return os.fsdecode(done.stdout)
        cause = "git says: " + done.stderr.decode(errors="replace").strip().partition("\n")[0]
    raise SamplesInfoError(
        f"cannot tell which files git ignores, as {cause}; "
        "fix that, or set respect-gitignore = false in samplesinfo.toml",
        repository,
    )
