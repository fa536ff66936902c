"""Options to jobs, jobs to results, results to statistics."""
