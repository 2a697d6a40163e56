"""Trees to time on: generated ones, in which no two descriptors are alike, or a copy of one."""

import os
import random
import shutil
from pathlib import Path

from samplesinfo.tree.names import DESCRIPTOR, build_kind, is_descriptor

_ARCHS = [50, 52, 53, 60, 61, 70, 72, 75, 80, 86, 87, 89, 90]
_SYLLABLES = ["ba", "cor", "del", "fi", "gra", "hex", "lu", "mem", "no", "pix", "ray", "sum", "tor"]
_ENVS = [("x86_64", "linux"), ("", "windows7"), ("x86_64", "macosx"), ("arm", ""), ("sbsa", "")]


def generate(folder: Path, size: int, seed: int) -> None:
    """Samples that pass lint, with descriptors of about the size that NVIDIA's have."""
    rng = random.Random(f"{seed}/{size}")
    (folder / "Common").mkdir(parents=True)
    (folder / "Common" / "helper.h").touch()
    for number in range(size):
        name = f"{_word(rng)}{number}"
        sample = folder / f"group{number // 30}" / name
        sample.mkdir(parents=True)
        (sample / DESCRIPTOR).write_bytes(descriptor(rng, name))
        (sample / f"{name}.cu").touch()


def descriptor(rng: random.Random, name: str) -> bytes:
    def words(low: int, high: int) -> list[str]:
        return list(dict.fromkeys(_word(rng) for _ in range(rng.randint(low, high))))

    def box(tag: str, item: str, texts: list[str], attribute: str = "") -> list[str]:
        return [f"<{tag}>", *(f"  <{item}{attribute}>{t}</{item}>" for t in texts), f"</{tag}>"]

    lowest = rng.choice([None] * 4 + [60, 70, 80])
    policy = ("from", [str(lowest / 10)]) if lowest else ("include", ["all"])
    envs = [
        f"  {line}"
        for arch, platform in rng.sample(_ENVS, rng.randint(3, 5))
        for line in (
            "<env>",
            *[f"  <arch>{arch}</arch>"] * bool(arch),
            *[f"  <platform>{platform}</platform>"] * bool(platform),
            "</env>",
        )
    ]
    lines = [
        f"<name>{name}</name>",
        *box("cuda_api_list", "toolkit", [f"cuda{word.title()}" for word in words(2, 16)]),
        f"<description><![CDATA[{' '.join(words(10, 50))}.]]></description>",
        "<devicecompilation>whole</devicecompilation>",
        *box("includepaths", "path", ["./", "../", "../../Common"]),
        *box("keyconcepts", "concept", words(1, 4), ' level="basic"'),
        *box("keywords", "keyword", words(1, 7)),
        *box("libraries", "library", words(0, 3), rng.choice(["", ' os="linux"'])),
        *box("librarypaths", "path", words(0, 1), ' arch="x86_64" os="linux"'),
        "<nsight_eclipse>true</nsight_eclipse>",
        f"<primary_file>{name}.cu</primary_file>",
        *box("scopes", "scope", [f"{rng.randint(1, 3)}:{word}" for word in words(1, 4)]),
        *(f"<sm-arch>sm{arch}</sm-arch>" for arch in _ARCHS if arch >= (lowest or 0)),
        *["<supported_envs>", *envs, "</supported_envs>"],
        *box("supported_sm_architectures", *policy),
        f"<title>{' '.join(words(2, 5)).title()}</title>",
        "<type>exe</type>",
    ]
    prolog = '<?xml version="1.0" encoding="UTF-8"?> \n<!DOCTYPE entry SYSTEM "SamplesInfo.dtd">\n'
    body = "".join(f"  {line}\n" for line in lines)
    return f"{prolog}<entry>\n{body}</entry>\n".encode()


def _word(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4)))


def copy_skeleton(source: Path, folder: Path) -> None:
    """Copy the files that samplesinfo reads. Of the others, only the name matters."""

    def copy(origin: str, target: str) -> None:
        name = os.path.basename(origin)
        is_read = is_descriptor(name) or build_kind(name)
        Path(target).write_bytes(Path(origin).read_bytes() if is_read else b"")

    shutil.copytree(source, folder, ignore=shutil.ignore_patterns(".*"), copy_function=copy)


def restore(pristine: Path, folder: Path) -> None:
    """Undo a run's edits, and let the disk settle so that the next run does not pay for that."""
    for parent, _, names in os.walk(pristine):
        target = folder / os.path.relpath(parent, pristine)
        for name in names:
            if is_descriptor(name) or build_kind(name):
                shutil.copyfile(os.path.join(parent, name), target / name)
    if hasattr(os, "sync"):
        os.sync()
