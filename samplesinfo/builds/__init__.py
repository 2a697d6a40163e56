"""The files that repeat a sample's settings.

bytes --readers--> statements --the same rules for every kind--> lists and settings --> splices
"""
