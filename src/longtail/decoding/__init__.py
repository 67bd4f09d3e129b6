"""Beam search, and translation from raw text to raw text."""
