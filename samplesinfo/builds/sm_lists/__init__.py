"""The lists of SMs in build files: finding them, planning a change, and rewriting their text."""
