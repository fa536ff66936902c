"""Datasets, targets, splits and preprocessing."""
