"""Searches beyond sums, with PySR in a process of its own."""
