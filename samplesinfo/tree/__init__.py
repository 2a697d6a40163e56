"""Trees of samples: finding their files, their settings, git, and running a job on each file."""
