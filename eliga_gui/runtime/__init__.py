"""Running a study's jobs in worker processes or on a cluster."""
