"""Which vocabulary to learn."""

from typing import Literal

from longtail.settings import SIDES, Count, Settings, Side

# Merges are what subword-nmt counts; pieces (characters and merges) what sentencepiece does.
SizeUnit = Literal["merges", "pieces"]


class Bpe(Settings):
    text: Side | Literal["joint"]
    size: Count
    unit: SizeUnit

    @property
    def name(self) -> str:
        return f"{self.text}-{self.size}-{self.unit}"

    @property
    def sides(self) -> tuple[Side, ...]:
        return SIDES if self.text == "joint" else (self.text,)
