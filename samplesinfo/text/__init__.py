"""Changing and comparing text, with no knowledge of XML or CUDA."""
