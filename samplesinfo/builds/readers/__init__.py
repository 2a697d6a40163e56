"""A reader for each kind of build file. Each knows its syntax, and gives the same statements."""
