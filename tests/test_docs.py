"""Every example in the README and docs, run page by page in a copy of fixtures/samples."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from pre_commit.clientlib import load_config

import samplesinfo as si
from scripts.generate import generated_files
from tests.support import NAME, ROOT, must_run, needs_posix, put

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def run_console(text, _names):
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$].*\n|\n)*)", text, re.MULTILINE):
        shell = ["sh", "-c", f"{command} 2>&1"]
        done = subprocess.run(
            shell, capture_output=True, text=True, env={**os.environ, "PATH": path}
        )
        assert doctest.OutputChecker().check_output(expected, done.stdout, FLAGS), done.stdout


def run_pycon(text, names):
    test = doctest.DocTestParser().get_doctest(text, names, "example", None, 0)
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
    names.update(test.globs)


def run_toml(text, _names):
    put("settings/samplesinfo.toml", text)
    si.new("settings/sample")
    assert si.lint("settings") == []


def run_xml(text, _names):
    assert si.lint_bytes(text.encode(), NAME)[1] == []


def run_yaml(text, _names):
    [repository] = load_config(os.fspath(put("config.yaml", text)))["repos"]
    assert f"id: {repository['hooks'][0]['id']}\n" in (ROOT / ".pre-commit-hooks.yaml").read_text()


RUNNERS = {
    "console": run_console,
    "pycon": run_pycon,
    "python": exec,
    "toml": run_toml,
    "xml": run_xml,
    "yaml": run_yaml,
}


@needs_posix
@pytest.mark.parametrize("page", [p for p in PAGES if p.name != "rules.md"], ids=lambda p: p.name)
def test_the_examples_run(page, samples):
    names = {}
    for language, text in blocks(page):
        if (page.name, language) != ("README.md", "sh"):  # Those have the next test.
            RUNNERS[language](text, names)


@pytest.mark.installs
def test_the_readmes_first_command_sets_itself_up_and_ci_runs_the_second():
    demo, tests = blocks(ROOT / "README.md")[0][1].splitlines()
    assert tests in (ROOT / ".ci/run").read_text().splitlines()
    shutil.copytree(ROOT, "clone", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    patch = must_run(sys.executable, *shlex.split(demo)[1:], cwd="clone")
    assert patch.startswith("--- a/fixtures/samples/")
    assert "\n+  <sm-arch>sm90</sm-arch>\n" in patch


def test_generated_files_are_current():
    """Generating the reference of rules runs each of its examples."""
    for path, content in generated_files():
        assert path.read_bytes() == content, "run: python3 scripts/dev.py generate"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"]\(([\w./-]*)#?([\w-]*)\)", prose):
        text = (page.parent / name if name else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert not anchor or anchor in [heading.replace(" ", "-") for heading in headings]


def test_the_library_page_has_every_public_name():
    words = set(re.findall(r"\w+", (ROOT / "docs/library.md").read_text("utf-8")))
    assert set(si.__all__) | set(si.Entry(name="a").to_dict()) <= words
