"""Compiled and scikit-learn estimators, for batches of subsets and as fitted models."""
