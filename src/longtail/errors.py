"""The error that users see."""


class LongtailError(Exception):
    """A fault that the user can mend. Its message is shown alone, without a traceback."""


class NewerFormatError(LongtailError):
    """A stored file comes from a later release, so it is neither usable nor damaged."""
