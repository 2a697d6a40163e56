"""SMs, policies and toolkits, and the one definition of a change to a list. No XML here."""
