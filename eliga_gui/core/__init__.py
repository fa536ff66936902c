"""Errors, records, option declarations, formatting and atomic writes."""
