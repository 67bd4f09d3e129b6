"""Machine-translation research on rare words and subword size."""
