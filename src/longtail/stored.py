"""JSON records that outlive a run, each stamped with the version of its format."""

import json
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict

from longtail.errors import LongtailError


class Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)

    FORMAT: ClassVar[int] = 1

    def save(self, path: Path) -> None:
        """Write aside and rename, so that a reader never sees half a file."""
        record = {"format": self.FORMAT} | self.model_dump(mode="json")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.partial")
        partial.write_text(json.dumps(record, ensure_ascii=False) + "\n", encoding="utf-8")
        partial.replace(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            record = json.loads(path.read_bytes())
            if record["format"] > cls.FORMAT:
                raise LongtailError(
                    f"{path} has format {record['format']}, and this longtail reads up to "
                    f"{cls.FORMAT}: upgrade longtail"
                )
            return cls.model_validate(record)
        except OSError as error:
            raise LongtailError(f"{path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError):
            raise LongtailError(f"{path} is damaged, or was not written by longtail") from None
