"""The names that descriptors give to operating systems and CPUs."""

_SYSTEMS = {"darwin": "mac", "macos": "mac", "macosx": "mac", "osx": "mac"}
_CPUS = {
    **dict.fromkeys(["x86_64", "x64", "amd64"], "x86_64"),
    **dict.fromkeys(["i686", "i386", "x86", "win32"], "x86"),
    **dict.fromkeys(["arm", "armv7l", "aarch64", "arm64", "sbsa"], "arm"),
    "ppc64le": "ppc64le",
    "riscv64": "riscv64",
}


def is_cpu(word: str) -> bool:
    return word.lower() in _CPUS


def cpu_family(word: str) -> str:
    """`arm`, `aarch64` and `sbsa` are all ARM."""
    return _CPUS.get(word.lower(), word.lower())


def system_family(word: str) -> str:
    """`windows7` is Windows, and `macosx` is `mac`."""
    name = word.lower()
    return "windows" if name.startswith("windows") else _SYSTEMS.get(name, name)


def names_system(word: str, written: str) -> bool:
    """Whether a user's word covers what a file has, as `windows` does `windows7`."""
    name = word.lower()
    return name == written.lower() or _SYSTEMS.get(name, name) == system_family(written)
