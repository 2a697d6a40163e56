"""What a folder's descriptor says, for the build files beside it."""

import os
from typing import NamedTuple

from samplesinfo.arch.sm import Policy, SmArch
from samplesinfo.document.parse import parse
from samplesinfo.errors import SamplesInfoError
from samplesinfo.files import names, store
from samplesinfo.layout.descriptor import Descriptor


class Sample(NamedTuple):
    archs: list[SmArch]
    policy: Policy


def sample_in(folder: str) -> Sample | None:
    for name in filter(names.is_descriptor, sorted(os.listdir(folder or os.curdir))):
        try:
            descriptor = Descriptor(parse(store.read(os.path.join(folder, name))))
            return Sample(descriptor.archs(), descriptor.policy())
        except (OSError, SamplesInfoError):
            message = f"left alone, because its sample's {name} cannot be read; mend that first"
            raise SamplesInfoError(message) from None
    return None
