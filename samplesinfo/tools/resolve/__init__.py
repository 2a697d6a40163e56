"""Three-way merges of descriptors and build files, and `resolve`, which runs them after git."""
