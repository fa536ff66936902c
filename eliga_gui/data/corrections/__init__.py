"""Detecting and removing technical artefacts: sample factors, missingness and batch offsets."""
