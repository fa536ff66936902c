"""Running jobs in local worker processes."""
