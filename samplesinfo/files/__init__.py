"""Finding the user's files, their settings, running a job on each, and writing them safely."""
