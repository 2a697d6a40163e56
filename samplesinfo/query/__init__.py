"""`list`, `edit` and `new`: whole entries across a tree, by the model's own field names."""
