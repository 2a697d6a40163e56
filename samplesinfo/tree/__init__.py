"""What every command on a tree shares: its settings, its files, and running a job on each."""
