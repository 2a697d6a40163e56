"""The jobs as a careful user would script them with xsdata: JOB MODELS_FOLDER TREE."""

import dataclasses
import json
import os
import sys

from xsdata.formats.dataclass.context import XmlContext
from xsdata.formats.dataclass.parsers import XmlParser
from xsdata.formats.dataclass.serializers import XmlSerializer
from xsdata.formats.dataclass.serializers.config import SerializerConfig


def tools():
    context = XmlContext()
    serializer = XmlSerializer(context=context, config=SerializerConfig(indent="  "))
    return XmlParser(context=context), serializer


def add_arch(entry, arch="sm100"):
    policy = entry.supported_sm_architectures
    lowest = float((policy and policy.from_value) or 0)
    if arch in entry.sm_arch or int(arch[2:]) / 10 < lowest:
        return False
    entry.sm_arch.append(arch)
    return True


def main(job, models_folder, tree):
    sys.path.insert(0, models_folder)
    import models

    parser, serializer = tools()
    for folder, _, names in os.walk(tree):
        if "NsightEclipse.xml" not in names:
            continue
        path = os.path.join(folder, "NsightEclipse.xml")
        entry = parser.parse(path, models.Entry)
        if job == "list":
            print(entry.name, *entry.sm_arch, folder)
        elif job == "json":
            plain = {"path": path, "entry": dataclasses.asdict(entry)}
            print(json.dumps(plain, default=lambda member: member.value))
        elif job == "edit" or add_arch(entry):
            if job == "edit":
                entry.keywords = entry.keywords or models.Keywords()
                entry.keywords.keyword.append("Hopper")
            with open(path, "w", encoding="utf-8") as file:
                serializer.write(file, entry)


if __name__ == "__main__":
    main(*sys.argv[1:])
