"""BPE vocabularies, and text encoded with them."""
