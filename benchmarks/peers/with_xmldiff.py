"""Print xmldiff's edits for each descriptor that two folders both have, if its bytes differ."""

import sys
from pathlib import Path

from xmldiff.main import diff_texts

old, new = map(Path, sys.argv[1:])
for path in sorted(old.rglob("NsightEclipse.xml")):
    other = new / path.relative_to(old)
    if other.exists() and (before := path.read_bytes()) != (after := other.read_bytes()):
        # Its fast matching takes a fraction of the time of its default.
        print(path, *diff_texts(before, after, {"fast_match": True}), sep="\n")
