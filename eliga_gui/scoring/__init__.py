"""A subset of features to a score."""
