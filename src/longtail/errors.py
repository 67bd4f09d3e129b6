"""The error that users see."""


class LongtailError(Exception):
    """A fault that the user can mend. Its message is shown alone, without a traceback."""
