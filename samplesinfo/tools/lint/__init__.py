"""`lint`: rules that find true faults, and fixes that change nothing else."""

# Importing a rule registers it. Fixes run in this order: values first, then lists of SMs.
from samplesinfo.tools.lint import content_rules  # noqa: I001
from samplesinfo.tools.lint import arch_rules, folder_rules, ignore_rules

__all__ = ["arch_rules", "content_rules", "folder_rules", "ignore_rules"]
