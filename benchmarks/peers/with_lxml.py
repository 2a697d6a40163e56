"""The lossy floor for `bump-arch --add sm100`: no policy, no types, no sync."""

import os
import sys

from lxml import etree

for folder, _, names in os.walk(sys.argv[1]):
    if "NsightEclipse.xml" in names:
        path = os.path.join(folder, "NsightEclipse.xml")
        tree = etree.parse(path)
        new = etree.Element("sm-arch")
        new.text, new.tail = "sm100", "\n  "
        (tree.findall("sm-arch") or tree.getroot())[-1].addnext(new)
        tree.write(path, encoding="UTF-8", xml_declaration=True)
