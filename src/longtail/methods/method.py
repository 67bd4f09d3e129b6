"""The base class of every method."""

from typing import Any, ClassVar

from pydantic import ConfigDict

from longtail.settings import Settings


class Method(Settings):
    """A method's annotated attributes are its settings, which the study file can set.

    It may keep whatever else it likes on `self`, as an ordinary object does.
    """

    model_config = ConfigDict(frozen=False, extra="allow", arbitrary_types_allowed=True)

    KIND: ClassVar[str]  # what messages call it, and the folder of the built-in ones
    # Raise this when a built-in method's results change. A user's method is known by its code.
    VERSION: ClassVar[int] = 1
    # A decoding or an augmentation that sets this finds the model's lexicon at `corpus.lexicon`.
    USES_LEXICON: ClassVar[bool] = False

    @classmethod
    def defines(cls, *names: str) -> bool:
        """Tell whether the class overrides any of the named methods of its kind."""
        kind = next(base for base in reversed(cls.__mro__) if "KIND" in vars(base))
        return any(getattr(cls, name) is not getattr(kind, name) for name in names)

    def kept(self) -> dict[str, Any]:
        """Return all that has been put on `self`, besides the settings."""
        own = {k: v for k, v in vars(self).items() if k not in type(self).model_fields}
        return own | (self.__pydantic_extra__ or {}) | (self.__pydantic_private__ or {})
