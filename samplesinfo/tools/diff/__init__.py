"""`diff`: what has changed between two entries, or between two trees or revisions."""
