"""What every format is given, and what it gives."""

import json
import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree
from pydantic import TypeAdapter, ValidationError

from actionbench.datamodules.errors import InputError, readable
from actionbench.datamodules.files.tables import Row, Table, read_text
from actionbench.datamodules.labels.labelling import Labelling
from actionbench.datamodules.labels.recordings import Recordings
from actionbench.datamodules.labels.settings import override

log = logging.getLogger(__name__)


MOST_DOCUMENT_BYTES = 2**28
MOST_COLUMNS = 1_000


@dataclass(frozen=True)
class Manifest:
    """A file of labels as a table.

    Attributes:
        kind: The format's name.
        table: Its rows, under the file's own names for the columns.
        meanings: The column for each of our names, where the format fixes it.
        is_export: A tool wrote it, so its paths may be another computer's, and no further column is a time.
        first_frame: The number of a recording's first frame, where the format fixes it.
        end_included: Whether a segment's end frame belongs to it, where the format fixes that.
        usual_rates: Where frames are counted at a rate of the tool's own: the rates that it starts out with.
    """

    kind: str
    table: Table
    meanings: Mapping[str, str] = field(default_factory=dict)
    is_export: bool = False
    first_frame: int | None = None
    end_included: bool | None = None
    usual_rates: tuple[int, ...] = ()


@dataclass(frozen=True)
class Document:
    """A file of labels, with all that its format may need to know."""

    file: Path
    split: str  # Where it is one of a set of lists.
    labelling: Labelling
    recordings: Recordings

    def text(self) -> str:
        with readable(self.file):
            if self.file.stat().st_size > MOST_DOCUMENT_BYTES:
                raise self.error(f"JSON or XML labels have at most {MOST_DOCUMENT_BYTES >> 20} MB in one file.")
        return read_text(self.file)

    def json(self) -> Any:
        text = self.text()
        try:
            return json.loads(text)
        except RecursionError:
            raise self.error("its JSON is nested too deeply.") from None
        except ValueError as error:
            raise self.error(f"it is not valid JSON. {error}.") from error

    def xml(self, text: str | None = None) -> Element:
        try:
            return ElementTree.fromstring((text or self.text()).lstrip())
        except DefusedXmlException:
            raise self.error("it declares XML entities, which are never expanded or fetched.") from None
        except ElementTree.ParseError as error:
            raise self.error(f"it is not valid XML: {error}.") from error

    def shaped[Parsed](self, content: object, shape: type[Parsed], kind: str) -> Parsed:
        try:
            return TypeAdapter(shape).validate_python(content)
        except ValidationError as error:
            first = error.errors()[0]
            where = "/".join(map(str, first["loc"]))
            raise self.error(f"it looks like {kind}, but at {where}: {first['msg']}.") from error

    def table(self, rows: Iterable[Row]) -> Table:
        rows = list(rows)
        columns = list(dict.fromkeys(column for row in rows for column in row.cells))
        if len(columns) > MOST_COLUMNS:
            raise self.error(f"its labels have {len(columns):,} fields, and the limit is {MOST_COLUMNS:,}.")
        return Table(columns, ",", rows, Row(self.file, 0, {}, noun=""))

    def recording(self, stated: str = "") -> str:
        """For a file that labels one recording: the one that is set or stated, its namesake, or the only one."""
        if name := self.labelling.setting("recording") or stated:
            return name
        if len(self.recordings.names) == 1:
            return self.recordings.names[0]
        if self.recordings.has(self.file.stem):
            return str(self.file.with_suffix(""))
        example = next(iter(self.recordings.names), "FILE")
        raise self.error(
            f"it names no recording, and {self.recordings.folders[0]} has none called {self.file.stem}. "
            f"Say which it labels, as in {override('recording', example)}."
        )

    def located(self, written: str, is_export: bool = True) -> Path | None:
        """The recording of that name, if there is just one."""
        try:
            recording = self.recordings.locate(written, self.file, self.split, is_export=is_export)
        except InputError:
            return None
        return recording.path if recording.agreement else None

    def duration(self, written: str) -> float | None:
        """Of the recording of that name, if it can be read."""
        reader, path = self.recordings.reader, self.located(written)
        try:
            return reader.timeline(path).duration if reader and path else None
        except InputError:
            return None

    def note_unlabelled(self, count: int, what: str) -> None:
        if count:
            log.info("%s: %s of its %s have no labels, and give no samples.", self.file, f"{count:,}", what)

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.file}: {cause}")


def as_cell(value: object) -> str:
    return "" if value is None else str(value).strip()


def scalars(record: Mapping[str, Any]) -> dict[str, str]:
    """The fields of a JSON object that fit in a cell."""
    return {name: as_cell(value) for name, value in record.items() if not isinstance(value, list | dict)}
