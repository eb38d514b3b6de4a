"""JSON files that later releases still open."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json

from actionbench.datamodules.errors import InputError


class Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class Stored(Part):
    """A JSON file. Each kind has its own version, and a migration from each earlier one to the next."""

    migrations: ClassVar[dict[int, Callable[[dict[str, Any]], dict[str, Any]]]] = {}

    format_version: int = 1

    @classmethod
    def read(cls, path: Path) -> Self:
        """Raises OSError or ValueError for a damaged file."""
        fields, current = from_json(path.read_bytes()), cls.model_fields["format_version"].default
        if isinstance(fields, dict):
            if (version := fields.get("format_version", 1)) not in range(1, current + 1):
                raise InputError(f"{path} has format version {version}. Upgrade actionbench to read it.")
            for old in range(int(version), current):
                fields = cls.migrations[old](fields) | {"format_version": old + 1}
        return cls.model_validate(fields)

    def text(self) -> str:
        return self.model_dump_json(indent=1, by_alias=True) + "\n"
