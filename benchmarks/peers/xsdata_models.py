"""Generate xsdata's models in the form that it is fastest with: FOLDER."""

import subprocess
import sys
from pathlib import Path

from lxml import etree

from samplesinfo.schema.compiled import SCHEMAS
from samplesinfo.schema.outline import XS

# For a global element of a simple type, xsdata would wrap each value in an object of its own.
schema = etree.parse(SCHEMAS["nested"].xsd_path)
simple = {node.get("name"): node for node in schema.findall(f"{XS}element[@type]")}
for node in schema.iter(f"{XS}element"):
    if node.get("ref") in simple:
        node.attrib.update(simple[node.attrib.pop("ref")].attrib)
for node in simple.values():
    schema.getroot().remove(node)
schema.write(Path(sys.argv[1], "SamplesInfo.xsd"))
generate = ["xsdata", "generate", "SamplesInfo.xsd", "--package", "models"]
subprocess.run(generate, cwd=sys.argv[1], check=True, capture_output=True)
