"""A reader for each kind of file. Each gives rows of a source and then its translations.

The text of every row has been through `longtail.lines.tidy`.
"""

Row = tuple[str, ...]
