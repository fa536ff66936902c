"""ELIGA finds the few features that tell classes apart."""

lazy from eliga_gui.scoring.subset_scorer import SubsetScorer
lazy from eliga_gui.selector import EligaSelector

__all__ = ["EligaSelector", "SubsetScorer"]
