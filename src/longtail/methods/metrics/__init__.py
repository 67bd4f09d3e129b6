"""The built-in metrics. A new file here is a new metric."""
