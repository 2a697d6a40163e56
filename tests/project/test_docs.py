"""Every example in the README and docs, run page by page in a copy of fixtures/samples."""

import doctest
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest
import yaml
from pre_commit.clientlib import load_config

import samplesinfo as si
from samplesinfo.cli.main import main
from samplesinfo.tools.lint.rule import RULES
from scripts.generate import generated_files
from tests.support.helpers import NAME, ROOT, must_run, needs_posix, put

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def run_in_shell(command):
    """A `cd` lasts for the rest of the page."""
    script = f"{{ {command}\n}} 2>&1; status=$?; pwd >&2; exit $status"
    done = subprocess.run(["sh", "-c", script], capture_output=True, text=True)
    os.chdir(done.stderr.strip())
    return done


def run_console(text, _names):
    for command, expected in re.findall(r"^\$ (.*)\n((?:[^$\n].*\n|\n)*)", text, re.MULTILINE):
        got = run_in_shell(command).stdout
        assert doctest.OutputChecker().check_output(expected, got, FLAGS), f"$ {command}\n{got}"


def run_sh(text, _names):
    """The output of these varies."""
    done = run_in_shell(text)
    assert done.returncode == 0, done.stdout


def programs_absent_for(script):
    program = script.split()[0]
    needed = [program, "nvcc"] if program in ("cmake", "ctest") else [program]
    return {each for each in needed if not shutil.which(each)}


def run_diff(text, _names):
    """A before and after, under the line `# FILE, with FLAGS`."""
    header, *lines = text.splitlines(keepends=True)
    name, _, flags = header.removeprefix("# ").partition(", with ")
    before, after = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
    if name == NAME:
        before, after = (f"<entry>\n{children}</entry>\n" for children in (before, after))
    with TemporaryDirectory() as folder:
        path = put(f"{folder}/{name}", before)
        assert main(["bump-arch", "--build-files", *flags.split(), folder]) == 0, text
        assert path.read_text() == after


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


def run_workflow(steps):
    """Run the steps of a GitHub Actions job that call the command."""
    summary = os.path.abspath(".summary")
    for step in steps:
        if step.get("run", "").startswith("samplesinfo"):
            run_sh(f"GITHUB_STEP_SUMMARY={shlex.quote(summary)}; {step['run']}", {})
    with open(summary) as file:
        assert file.read().strip()


def run_yaml(text, _names):
    if jobs := yaml.safe_load(text).get("jobs"):
        run_workflow([step for job in jobs.values() for step in job["steps"]])
        return
    [repository] = load_config(os.fspath(put("config.yaml", text)))["repos"]
    for hook in repository["hooks"]:
        assert f"id: {hook['id']}\n" in (ROOT / ".pre-commit-hooks.yaml").read_text()


RUNNERS = {
    "cmake": lambda text, _names: put("CMakeLists.txt", text),
    "console": run_console,
    "diff": run_diff,
    "json": lambda text, _names: json.loads(text),
    "pycon": run_pycon,
    "python": exec,
    "sh": run_sh,
    "toml": run_toml,
    "xml": run_xml,
    "yaml": run_yaml,
}


@pytest.mark.slow
@needs_posix
@pytest.mark.parametrize("page", [p for p in PAGES if p.name != "rules.md"], ids=lambda p: p.name)
def test_the_examples_run(page, samples, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Each line starts Python.
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "samplesinfo")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "samplesinfo@example.invalid")
    names, absent = {}, set()
    for language, text in blocks(page):
        if language == "sh" and programs_absent_for(text):
            absent |= programs_absent_for(text)
        elif (page.name, language) != ("README.md", "sh"):  # Those have the next test.
            RUNNERS[language](text, names)
    if absent:
        pytest.skip(f"some examples need {' and '.join(sorted(absent))}")


@pytest.mark.slow
def test_the_readmes_first_command_sets_itself_up_and_ci_runs_the_second(monkeypatch):
    monkeypatch.setenv("PIP_COMPILE", "no")  # The demo imports little of what is installed.
    demo, tests = dict(blocks(ROOT / "README.md"))["sh"].splitlines()
    assert tests in (ROOT / ".ci/run").read_text().splitlines()
    shutil.copytree(ROOT, "clone", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    patch = must_run(sys.executable, *shlex.split(demo)[1:], cwd="clone")
    assert patch.startswith("--- a/fixtures/samples/")
    assert "\n+  <sm-arch>sm90</sm-arch>\n" in patch


def test_generated_files_are_current():
    """Generating the reference of rules runs each of its examples."""
    for path, content in generated_files():
        assert path.read_bytes() == content, "run: python3 scripts/dev.py generate"


def test_the_example_of_each_rule_has_a_finding():
    outputs = [text for language, text in blocks(ROOT / "docs/rules.md") if language == "text"]
    assert len(outputs) == len(RULES)
    assert all(map(str.strip, outputs))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text("utf-8"))
    for name, anchor in re.findall(r"]\(([\w./-]*)#?([\w-]*)\)", prose):
        text = (page.parent / name if name else page).read_text("utf-8")
        headings = re.findall(r"^#+ (.*)", text.lower(), re.MULTILINE)
        assert not anchor or anchor in [
            re.sub(r"[`,]", "", each).replace(" ", "-") for each in headings
        ]


def test_the_manual_has_every_public_name():
    text = "".join(
        (ROOT / "docs" / name).read_text("utf-8") for name in ("library.md", "fields.md")
    )
    assert set(si.__all__) | set(si.Entry(name="a").to_dict()) <= set(re.findall(r"\w+", text))
