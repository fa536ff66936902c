"""The smoke tests. smoke.py prints the docstring of each check and installer with its result."""
