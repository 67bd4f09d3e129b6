"""A reader for each kind of file. Each gives tidy rows: a source, then its translations."""

Row = tuple[str, ...]
