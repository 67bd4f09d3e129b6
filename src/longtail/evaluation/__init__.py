"""Scores, kept per sentence so that subsets and significance tests are sums."""
