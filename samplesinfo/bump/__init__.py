"""`bump-arch`: one architecture change, applied to each kind of file in a tree."""
