"""Confidence intervals, diagnostic performance, rank tests and stability, computed from arrays."""
