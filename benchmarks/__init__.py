"""samplesinfo beside its peers. `python scripts/dev.py bench --help` says how to run it."""
