"""Tokenising and casing, reversibly or as Moses does, with the way back to raw text."""
