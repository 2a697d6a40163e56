"""The package as users get it: a wheel, a git URL, a pre-commit hook."""

import json
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.helpers import FIXTURES, NAME, ROOT, must_run, put, sample, sms, xml
from tests.support.toolchain import HAS_TOOLCHAIN, configure, program

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("git"), reason="git is absent"),
]

GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]


@pytest.fixture(autouse=True)
def _only_what_is_installed(monkeypatch):
    """Hide the checkout, and compile only the modules that are imported, once each."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("PIP_COMPILE", "no")


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """What one test of this file installs here, the next does not install again."""
    return tmp_path_factory.mktemp("installed")


@pytest.fixture
def repository(shared_folder):
    """The working tree as a repository, so that what is not yet committed is tested too."""
    folder = shared_folder / "repository"
    if not folder.exists():
        shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        shutil.copy(ROOT / ".pre-commit-hooks.yaml", folder)
        for step in (["init"], ["add", "."], ["commit", "-m", "all"], ["tag", "v0"]):
            must_run(*GIT, *step, cwd=folder)
    return folder


@pytest.fixture
def scripts(shared_folder):
    """The programs of an environment without the package. Its dependencies may be there."""
    venv.create(shared_folder / "env")
    folder = shared_folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    yield folder
    pip_for(folder, "uninstall", "--yes", "samplesinfo")


def pip_for(scripts, *arguments):
    must_run(sys.executable, "-m", "pip", "--python", scripts.parent, *arguments)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_works_when_installed_elsewhere(source, repository, scripts):
    requirement = f"git+{repository.as_uri()}"
    if source == "wheel":
        must_run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", repository)
        [requirement] = Path("dist").glob("*.whl")
        with zipfile.ZipFile(requirement) as wheel:
            shipped = {f"samplesinfo/schemas/{path.name}" for path in (ROOT / "schemas").iterdir()}
            assert {"samplesinfo/py.typed", *shipped} <= set(wheel.namelist())
    pip_for(scripts, "install", requirement)

    shutil.copytree(FIXTURES / "samples", "tree")
    must_run(scripts / "samplesinfo", "bump-arch", "--add", "sm90", "tree")
    code = f"from samplesinfo import load; print(load('tree/boxBlur/{NAME}').sm_archs[-1])"
    assert must_run(scripts / "python", "-c", code) == "sm90\n"
    must_run(scripts / "samplesinfo", "cmake", "tree")


@pytest.fixture
def use_hooks(repository, shared_folder, monkeypatch):
    """Start a repository with the real pre-commit, and return a function that chooses its hooks."""
    monkeypatch.setenv("PRE_COMMIT_HOME", os.fspath(shared_folder / "hooks"))
    must_run(*GIT, "init")
    must_run(sys.executable, "-m", "pre_commit", "install", "-t", "pre-commit", "-t", "commit-msg")

    def use(*hooks):
        config = {"repos": [{"repo": os.fspath(repository), "rev": "v0", "hooks": hooks}]}
        put(".pre-commit-config.yaml", json.dumps(config))

    return use


def test_the_lint_hooks_stop_a_commit_with_a_fault(use_hooks):
    def commit(*arguments):
        use_hooks({"id": "samplesinfo-lint", "args": arguments}, {"id": "samplesinfo-lint-tree"})
        must_run(*GIT, "add", ".")
        return subprocess.run([*GIT, "commit", "-m", "change"], capture_output=True, text=True)

    others = [put(name, "<not XML") for name in ("other.xml", f"Old{NAME}", f"{NAME}.orig")]
    sample("good", *sms(90))
    sample("-dash", *sms(90))
    passed = commit()
    assert passed.returncode == 0
    assert passed.stderr.count("samplesinfo lint") == 2, "no hook runs again for the message"

    bad = put("bad/nsighteclipse.XML", xml("<sm-arch>SM_90</sm-arch>", name="bad"))
    blocked = commit()
    assert blocked.returncode == 1
    assert "bad/nsighteclipse.XML:3:3: spelling" in blocked.stderr

    assert "files were modified" in commit("--fix").stderr
    assert bad.read_bytes() == xml(*sms(90), name="bad")
    assert commit("--fix").returncode == 0
    assert {path.read_text() for path in others} == {"<not XML"}

    # Neither of these commits has a descriptor in it, so only the tree's hook can stop them.
    put("samplesinfo.toml", 'select = ["all"]')
    makefile = put("good/Makefile", "SMS ?= 90\n")
    sample("good", f"<primary_file>{put('good/a.cu', '').name}</primary_file>", *sms(90))
    assert commit().returncode == 0
    makefile.write_text("SMS ?= 80\n")
    assert "build-drift this list lacks sm90" in commit().stderr
    makefile.write_text("SMS ?= 90\n")
    must_run(*GIT, "mv", "good/a.cu", "good/b.cu")
    assert "missing-file" in commit().stderr


def test_what_the_cmake_hook_commits_can_be_configured_from_a_clone(use_hooks, cli, monkeypatch):
    def commit(*paths):
        command = [*GIT, "commit", "-m", "change", *paths]
        return subprocess.run(command, capture_output=True, text=True)

    use_hooks({"id": "samplesinfo-cmake"})
    program("a")
    must_run(*GIT, "add", ".")
    put("a/draft.cu", "")
    program("untracked")
    cli("cmake")
    must_run(*GIT, "add", "CMakeLists.txt")
    assert "a/draft.cu: left out, as git does not track it" in commit().stderr
    passed = commit("--all")
    assert passed.returncode == 0
    assert passed.stderr.count("samplesinfo cmake") == 1, "it does not run again for the message"

    # A commit of named paths leaves out the rest of what is staged.
    must_run(*GIT, "add", "a/draft.cu", put("notes.txt", ""))
    assert commit("notes.txt").returncode == 0

    must_run(*GIT, "clone", ".", "clone")
    monkeypatch.chdir("clone")
    assert cli("cmake --check").status == 0
    if HAS_TOOLCHAIN:
        assert "Samples: 1 to build, 0 skipped" in configure()


@pytest.mark.parametrize("end", ["lowest", "highest"])
def test_each_end_of_the_range_of_xmlschema_works(end):
    """We use names that it does not document."""
    [allowed] = re.findall(r'"(xmlschema>=.*)"', (ROOT / "pyproject.toml").read_text("utf-8"))
    lowest = allowed.partition(",")[0].replace(">=", "==")
    folder = Path("packages").absolute()
    install = ["-m", "pip", "install", "--target", folder, lowest if end == "lowest" else allowed]
    must_run(sys.executable, *install)

    environment = os.environ | {"PYTHONPATH": os.fspath(folder)}
    where = "import xmlschema; print(xmlschema.__file__)"
    assert must_run(sys.executable, "-c", where, env=environment).startswith(os.fspath(folder))
    if (folder / f"xmlschema-{version('xmlschema')}.dist-info").exists():
        pytest.skip("all other tests run with this version")
    tests = ["tests/test_load.py", "tests/schema/test_xsds.py"]
    scratch = f"--basetemp={Path('scratch').absolute()}"
    must_run(sys.executable, "-m", "pytest", scratch, *tests, cwd=ROOT, env=environment)
