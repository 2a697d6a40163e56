"""The command line. Each command's module has its flags, calls its tool, and prints."""
