"""The study file, and the plan of jobs that it expands into."""
