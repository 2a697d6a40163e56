"""Read a file, and write it so that no edit is lost and no file is half-written."""
