"""The workflow's steps. `study/jobs` describes each, and the module of its name does the work."""
