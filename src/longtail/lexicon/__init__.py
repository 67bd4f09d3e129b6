"""Which words a translation should have: from a learnt lexicon, a glossary, or the source."""
