"""Which vocabulary to learn."""

from typing import Literal, Self

from longtail.settings import SIDES, Count, Settings, Side

# Merges are what subword-nmt counts; pieces (characters and merges) what sentencepiece does.
SizeUnit = Literal["merges", "pieces"]


class Bpe(Settings):
    text: Side | Literal["joint"]
    size: Count
    unit: SizeUnit

    @classmethod
    def of(cls, side: Side, size: int, unit: SizeUnit, joint: bool) -> Self:
        return cls(text="joint" if joint else side, size=size, unit=unit)

    @property
    def name(self) -> str:
        return f"{self.text}-{self.size}-{self.unit}"

    @property
    def decoder(self) -> str:
        """The name of a decoder that has this vocabulary."""
        return f"bpe{self.size}"

    @property
    def sides(self) -> tuple[Side, ...]:
        return SIDES if self.text == "joint" else (self.text,)
