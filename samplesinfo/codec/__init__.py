"""Documents to entries and back, with values decoded and encoded through xmlschema."""
