"""Moses normalisation, tokenisation and casing, with the way back to raw text."""
