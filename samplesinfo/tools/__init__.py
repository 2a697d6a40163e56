"""The tools, with one module or package for each command, named as the command is typed."""
