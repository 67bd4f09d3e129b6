"""What is made of stored measurements: the scores, the verdicts and the examples."""
