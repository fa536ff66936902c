"""The quality view of the Data step: descriptive charts of the samples, without Qt."""
