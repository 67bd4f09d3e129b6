"""Machine-translation research on rare words and subword size."""

from longtail._moved import forward_old_paths

forward_old_paths()
