"""The built-in objectives. A new file here is a new objective."""
