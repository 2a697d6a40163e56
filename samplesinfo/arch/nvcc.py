"""Choose a toolkit: by its version, or by asking the installed compiler."""

import re

from samplesinfo.arch.sm import SmArch
from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.errors import SamplesInfoError


def choose_toolkit(name: str) -> Toolkit:
    return _installed() if is_auto(name) else Toolkit.from_version(name)


def is_auto(name: str) -> bool:
    return name.strip().lower() == "auto"


def _installed() -> Toolkit:
    version = re.search(r"release ([0-9]+)\.([0-9]+)", _ask("--version"))
    if not version:
        raise SamplesInfoError("nvcc --version names no release; give the toolkit's version")
    if numbers := re.findall(r"\bsm_([1-9][0-9]{1,2})\b", _ask("--list-gpu-code")):
        return Toolkit.from_plain((int(version[1]), int(version[2])), map(SmArch, numbers))
    return Toolkit.from_version(f"{version[1]}.{version[2]}")  # Old releases lack that flag.


def _ask(flag: str) -> str:
    import subprocess  # Costs start-up time, and few runs need it.

    try:
        answer = subprocess.run(
            ["nvcc", flag], stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SamplesInfoError(
            f"cannot run nvcc ({error}); put it on PATH, or give the toolkit's version"
        ) from None
    return answer.stdout.decode("ascii", "replace")
