"""The workflow's expensive steps: `jobs` describes them, and a module for each does the work."""
