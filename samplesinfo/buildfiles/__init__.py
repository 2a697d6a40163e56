"""The files that repeat a sample's SMs. Each kind's module only finds and spells lists."""
