"""The search methods and their shared operators."""
