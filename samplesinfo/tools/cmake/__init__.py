"""The CMakeLists.txt that `samplesinfo cmake` generates: writing it, and reading it back."""
