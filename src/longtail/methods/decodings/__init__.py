"""The built-in ways of decoding. A new file here is a new way of decoding."""
