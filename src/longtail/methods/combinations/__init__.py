"""The built-in combinations. A new file here is a new combination."""
