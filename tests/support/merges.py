"""Bring a real git repository in the current folder to a stopped merge."""

import subprocess

from tests.support.helpers import git


def commit(branch, files, parents=()):
    """Return what tells `git fast-import` to commit exactly these files. None is no file."""
    lines = [f"commit refs/heads/{branch}", "committer a <a@example.invalid> 0 +0000"]
    lines += ["data 9", "fix: a, b"]  # The subject gets into the markers of a rebase.
    keywords = ("from", "merge")
    lines += [f"{word} refs/heads/{each}" for word, each in zip(keywords, parents, strict=False)]
    stream = "\n".join([*lines, "deleteall\n"]).encode()
    for path, content in files.items():
        if content is not None:
            data = content if isinstance(content, bytes) else content.encode()
            stream += f"M 644 inline {path}\ndata {len(data)}\n".encode() + data + b"\n"
    return stream


def join(commits, how="merge", **settings):
    """Make the commits, and join `other` to `main`. A rebase swaps ours and theirs."""
    git("init", "--initial-branch", "main")
    for name, value in settings.items():
        git("config", name.replace("_", "."), value)
    subprocess.run(["git", "fast-import", "--quiet"], input=b"".join(commits), check=True)
    git("reset", "--hard")
    git(*how.split(), "other", check=False)


def stop(files, how="merge", **settings):
    """Commit each file's base, ours and theirs, and join the two sides."""
    base, ours, theirs = ({path: each[side] for path, each in files.items()} for side in range(3))
    sides = [commit("main", ours, ["base"]), commit("other", theirs, ["base"])]
    join([commit("base", base), *sides], how, **settings)


def unmerged():
    return git("diff", "--name-only", "--diff-filter=U").splitlines()
