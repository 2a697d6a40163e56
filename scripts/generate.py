"""Write the files that derive from others: the XSDs, and the reference of lint rules."""

import contextlib
import inspect
import re
import tempfile
import textwrap
from pathlib import Path

from samplesinfo import dtd2xsd, lint
from samplesinfo.linter.rules import RULES

ROOT = Path(__file__).resolve().parent.parent

_BLOCK = re.compile(r"^(Settings|Example|Makefile):\n((?:    .*\n?)+)", re.MULTILINE)
_FILES = {
    "Settings": ("samplesinfo.toml", "toml"),
    "Example": ("NsightEclipse.xml", "xml"),
    "Makefile": ("Makefile", "make"),
}
_INTRODUCTION = """\
<!-- Generated from the rules' docstrings by scripts/generate.py. -->

# Lint rules

Each example shows lines inside `<entry>`, and what the rule says of them.
[Commands](commands.md#lint) tells how to choose rules and how to silence one.
"""


def generated_files() -> dict[Path, bytes]:
    files = {dtd.with_suffix(".xsd"): dtd2xsd(dtd) for dtd in (ROOT / "schemas").glob("*.dtd")}
    sections = [_section(name, inspect.cleandoc(RULES[name].doc)) for name in sorted(RULES)]
    return files | {ROOT / "docs/rules.md": "\n".join([_INTRODUCTION, *sections]).encode()}


def _section(rule: str, doc: str) -> str:
    blocks = {label: textwrap.dedent(text).strip() for label, text in _BLOCK.findall(doc)}
    shown = [(_FILES[label][1], text) for label, text in blocks.items()]
    shown.append(("text", "\n".join(_findings(rule, blocks))))
    fenced = "".join(f"\n```{language}\n{text}\n```\n" for language, text in shown)
    return f"## {rule}\n\n{_BLOCK.sub('', doc).strip()}\n{fenced}"


def _findings(rule: str, blocks: dict[str, str]) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "boxBlur")
        folder.mkdir()
        for label, text in blocks.items():
            if label == "Example":
                name = "" if "<name>" in text else "<name>boxBlur</name>"
                text = f"<entry>{name}{text}</entry>"
            (folder / _FILES[label][0]).write_text(text, encoding="utf-8")
        with contextlib.chdir(folder):
            findings = lint(select=rule)
    if {finding.rule for finding in findings} != {rule}:
        raise SystemExit(f"the example of {rule} does not show that rule: {findings}")
    return [finding.message for finding in findings]


if __name__ == "__main__":
    for path, content in generated_files().items():
        path.write_bytes(content)
