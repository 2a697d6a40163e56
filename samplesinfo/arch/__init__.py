"""SMs, policies and toolkits, and what a change does to a list of SMs."""
