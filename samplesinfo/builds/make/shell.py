"""The little of a shell that needs none: words, wildcards, and some questions about the system."""

import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache

from samplesinfo.builds.make.limits import PLACEHOLDER, Budget, placeholder_for
from samplesinfo.tree.sources import names_in

TOOLKIT = "/usr/local/cuda"

_ANSWERS = {
    **dict.fromkeys(["arch", "uname -m", "uname -p"], "x86_64"),
    **dict.fromkeys(["uname", "uname -s"], "Linux"),
    "uname -a": "Linux x86_64 GNU/Linux",
    "uname -o": "GNU/Linux",
    "getconf LONG_BIT": "64",
    "pwd": ".",
}
_OTHER_SYSTEM = re.compile("darwin|bsd|cygwin|mingw|msys|sunos|arm|aarch|ppc|86", re.IGNORECASE)
_PIECE = re.compile(
    r"""
    (?P<comment> (?<!\S) \# .* )
    | >+ \s* (?P<written_source> [^\s;&|]+ \. (?: c | cc | cpp | cuh? | h | hpp | inc ) ) (?![\w.])
    | (?P<redirection> \d? [<>]+ &? \s* [^\s;&|]* )
    | (?P<separator> [;&|\n]+ )
    | (?P<word> (?: \$\( [^()]*+ \) | [^\s;&|<>"'`\\] | \\.
                  | " (?: [^"\\] | \\. )*+ " | '[^']*+' | `[^`]*+` )++ )
    """,
    re.VERBOSE,
)
_WILDCARD = re.compile(r"[*?[]")
_GREP = re.compile(r"grep [ ] (?P<options> (?: -[ic]+ [ ] )* ) (?P<word> \w+ )", re.VERBOSE)
_FIND_BY_NAME = re.compile(  # Only within the Makefile's folder.
    r"""
    find [ ] (?P<folders> (?: (?! \S*\.\. ) [\w.] [\w./+-]*+ [ ] )++ ) (?: -type [ ] f [ ] )?
    -name [ ] \S++ (?: [ ] -or? [ ] -name [ ] \S++ )*+ (?: [ ] -type [ ] f )?
    """,
    re.VERBOSE,
)


class Shell:
    """Says what a shell in `folder` would do on x86 Linux. It runs nothing."""

    def __init__(self, folder: str, budget: Budget) -> None:
        self.folder = folder
        self._budget = budget
        self._words_for = cache(self._expand_word)  # Most commands have the same flags.

    def commands_in(self, line: str) -> Iterator[list[str]]:
        """Yield the words of each simple command, with any redirection that writes a source."""
        words: list[str] = []
        for piece in _PIECE.finditer(re.sub(r"\\\r?\n\t?", "", line) + "\n"):
            if piece["word"]:
                more = self._words_for(piece["word"] if words else piece["word"].lstrip("@+-({"))
                self._budget.spend(100 * len(more))
                words += more
            elif piece["written_source"]:
                words += [">", piece["written_source"]]
            elif piece["separator"] and words:
                yield words
                words = []

    def output_of(self, line: str) -> str | None:
        """Return what a pipeline prints, or None if it would have to be run."""
        line = re.sub(r"2> \s* (?: /dev/null | &1 )", "", line, flags=re.VERBOSE)
        if re.search(r"[;&<>\n] | \|\|", line, re.VERBOSE):
            return None
        output: str | None = ""
        for words in self.commands_in(line):
            if output is None or PLACEHOLDER.search(" ".join([output, *words])):
                return None
            self._budget.spend(len(output))
            output = self._output_of_command(words, output)
        return output

    def files_matching(self, pattern: str) -> list[str]:
        """Return the paths that match a pattern with wildcards, in order."""
        if pattern.startswith(("//", "\\\\")):  # Windows would ask a server.
            return []
        paths = [""]
        for part in pattern.split("/"):
            paths = [f"{path}{name}/" for path in paths for name in self._names_like(part, path)]
        return sorted(filter(self.exists, (path[:-1] for path in paths)))

    def expand_wildcards(self, word: str) -> list[str]:
        """Return the files that a word's wildcards match, or else the word."""
        return (self.files_matching(word) if _WILDCARD.search(word) else []) or [word]

    def exists(self, path: str) -> bool:
        self._budget.spend(200)
        return os.path.exists(os.path.join(self.folder, path))

    def _names_like(self, pattern: str, folder: str) -> list[str]:
        self._budget.spend(10 + len(folder))
        if not _WILDCARD.search(pattern):
            return [pattern]
        names = names_in(os.path.join(self.folder, folder))
        self._budget.spend(200 * len(pattern) + 20 * len(names))
        visible = (name for name in names if name[0] != "." or pattern[0] == ".")
        return [name for name in visible if fnmatchcase(name, pattern)]

    def _expand_word(self, word: str) -> list[str]:
        if "`" in word or "$" in word or word.startswith("~"):
            return [placeholder_for(word)]
        if re.search(r"""["'\\]""", word):
            self._budget.spend(len(word) * (10 + len(word) // 1000))  # shlex takes quadratic time.
            return shlex.split(word)
        return self.expand_wildcards(word) if word else []

    def _output_of_command(self, words: list[str], piped: str) -> str | None:
        command = " ".join(words)
        match words:
            case ["echo", *text] if not re.search(r"^echo -[ne]|\\", command):
                return " ".join(text)
            case ["tr", "A-Z", "a-z"] | ["tr", "[A-Z]", "[a-z]"] | ["tr", "[:upper:]", "[:lower:]"]:
                return piped.lower()
            case ["tr", "a-z", "A-Z"] | ["tr", "[a-z]", "[A-Z]"] | ["tr", "[:lower:]", "[:upper:]"]:
                return piped.upper()
            case ["which", program] | ["command", "-v", program]:
                folder = placeholder_for(f"$(dir $(shell {command}))")
                return f"{TOOLKIT}/bin/nvcc" if program == "nvcc" else f"{folder}/{program}"
            case ["dirname", path] if path.startswith(TOOLKIT):
                return posixpath.dirname(path)
        if grep := _GREP.fullmatch(command):
            return _grep(grep["word"], grep["options"], piped)
        if find := _FIND_BY_NAME.fullmatch(command):
            patterns = re.findall(r"-name (\S+)", command)
            return "\n".join(sorted(self._find(find["folders"].split(), patterns)))
        return _ANSWERS.get(command)

    def _find(self, folders: list[str], patterns: list[str]) -> Iterator[str]:
        home = os.path.join(self.folder, "")
        for start in folders:
            for folder, _, names in os.walk(home + start):
                self._budget.spend(500 + 30 * len(names) * len(patterns))
                for name in names:
                    if any(fnmatchcase(name, pattern) for pattern in patterns):
                        yield os.path.join(folder, name).removeprefix(home).replace(os.sep, "/")


def may_be_overlooked(word: str, text: str) -> bool:
    """Return whether a word that is not in our `text` may be in that of a real machine.

    A real `uname -a` also names the host and the distribution, such as Ubuntu.
    """
    return _ANSWERS["uname -a"].lower() in text.lower() and not _OTHER_SYSTEM.search(word)


def _grep(word: str, options: str, text: str) -> str | None:
    """Return what grep prints, or None if that depends on the machine."""
    flags = re.IGNORECASE if "i" in options else 0
    lines = [line for line in text.splitlines() if re.search(word, line, flags)]
    if not lines and may_be_overlooked(word, text):
        return None
    return str(len(lines)) if "c" in options else "\n".join(lines)
