"""One descriptor as the rules see it: whatever can be read of it, however faulty the rest."""

import os
from contextlib import suppress
from functools import cached_property
from xml.etree.ElementTree import Element

from samplesinfo.arch.sm import Policy, SmArch, as_arch
from samplesinfo.arch.toolkit import Toolkit
from samplesinfo.errors import ValidationError
from samplesinfo.layout.descriptor import Descriptor
from samplesinfo.layout.list_edits import Item
from samplesinfo.layout.nested import SM_ARCHS
from samplesinfo.linter.silence import Silence


class Subject:
    def __init__(
        self,
        descriptor: Descriptor,
        path: str | None,
        wanted: tuple[SmArch, ...],
        toolkit: Toolkit | None,
    ) -> None:
        self.descriptor = descriptor
        self.document = descriptor.document
        self.folder = None if path is None else os.path.dirname(path) or os.curdir
        self.wanted = wanted
        """The `archs` setting."""
        self.toolkit = toolkit
        self.is_nested = descriptor.layout.name == "nested"
        self.silence = Silence(self.document)
        self.unreadable: set[str] = set()
        """The fields, of those asked for so far, that have a value which means nothing."""

    def items(self, field: str) -> list[Item]:
        """The items that can be read. The `schema` rule speaks for the others."""
        if field not in self.descriptor.layout.places:
            return []
        try:
            return self.descriptor.items(field)
        except ValidationError:
            self.unreadable.add(field)
        items = []
        with suppress(ValidationError):
            place, elements = self.descriptor.locate(field)
            for element in elements:
                with suppress(ValidationError):
                    items += place.items(self.document, [element])
        return items

    @cached_property
    def listed(self) -> list[tuple[SmArch, Element]]:
        listed = []
        for value, element in self.items(SM_ARCHS):
            try:
                listed.append((as_arch(str(value)), element))
            except ValidationError:
                self.unreadable.add(SM_ARCHS)
        return listed

    @cached_property
    def archs(self) -> list[SmArch]:
        return [arch for arch, _ in self.listed]

    @cached_property
    def policy(self) -> Policy | None:
        """None if it cannot be read."""
        with suppress(ValidationError):
            return self.descriptor.policy()
        return None
