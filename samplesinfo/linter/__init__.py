"""`lint`: rules that find true faults, and fixes that change nothing else."""
