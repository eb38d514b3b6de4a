"""The dataset's settings that say how to read its labels, and how a message spells one."""

import re
import shlex
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str | int) else value or [])]
Seconds = Annotated[float, Field(ge=0, le=86_400)]


class Columns(BaseModel):
    """The user's name for each of our columns."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    path: str | None = None
    label: str | None = None
    id: str | None = None
    group: str | None = None
    split: str | None = None
    upper: str | None = None
    lower: str | None = None
    start: str | None = None
    end: str | None = None
    duration: str | None = None
    start_frame: str | None = None
    end_frame: str | None = None
    start_ms: str | None = None
    end_ms: str | None = None
    ignore: Names = []

    @property
    def named(self) -> dict[str, str]:
        return self.model_dump(exclude={"ignore"}, exclude_none=True)


class LabelSettings(BaseModel):
    columns: Annotated[Columns, BeforeValidator(lambda value: value or {})] = Columns()
    sheet: str | None = None
    tiers: Names = []
    annotator: str | None = None
    recording: str | None = None
    label_fps: Annotated[float, Field(gt=0, lt=1e5)] | Literal["own"] | None = None
    first_frame: Literal[0, 1] | None = None
    end_included: bool | None = None
    event_window: tuple[Seconds, Seconds] | None = None


def override(key: str, value: object) -> str:
    """As it is typed in a shell."""
    if isinstance(value, Mapping):
        value = "{" + ", ".join(f"{_quoted(name)}: {_quoted(other)}" for name, other in value.items()) + "}"
    elif isinstance(value, list):
        value = f"[{','.join(map(_quoted, value))}]"
    return shlex.quote(f"dataset.{key}={value}")


def _quoted(name: str) -> str:
    is_word = re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name) and name.lower() not in (
        "true",
        "false",
        "null",
        "nan",
        "inf",
    )
    return name if is_word else '"' + name.replace('"', '\\"') + '"'
