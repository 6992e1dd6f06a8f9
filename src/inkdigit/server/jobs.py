"""A job as the page sends it: its pages as they were read, and what a person has changed."""

import io
from typing import Annotated, Literal, Self

from PIL import Image
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from inkdigit.errors import InkdigitError, LimitError
from inkdigit.forms.description import MAX_FIELDS
from inkdigit.reading.results import Value
from inkdigit.reading.sheets import Sheet, cell_name

MAX_VALUES = 100_000
MOST_TYPED_ROWS, MOST_TYPED_COLUMNS = 100, 40
LARGEST_CROP = 2_000  # pixels of either side

Kind = Literal["numbers", "tables", "form"]


class Payload(BaseModel):
    model_config = ConfigDict(val_json_bytes="base64", allow_inf_nan=False, str_max_length=100_000)

    @classmethod
    def parsed(cls, content: str | bytes) -> Self:
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "JSON"
            raise InkdigitError(f"The server cannot use what the page sent. {place}: {first['msg']}.") from None


class Typed(Payload):
    """What a person types in for a page that was refused: this page of the form, or a table of this size."""

    form_page: Annotated[int, Field(ge=1)] = 1
    rows: Annotated[int, Field(ge=1, le=MOST_TYPED_ROWS)] = 1
    columns: Annotated[int, Field(ge=1, le=MOST_TYPED_COLUMNS)] = 1


class Grid(Payload):
    """A table's rows and columns, each by its place as it was read. Any other number stands for a new one."""

    rows: list[int]
    columns: list[int]


class Page(Payload):
    """`sheets` is None until it is read. `turn` is how many clockwise quarter turns set it upright."""

    key: str
    file: str
    page: Annotated[int, Field(ge=1, le=10**6)]
    turn: Annotated[int, Field(ge=0, le=3)] = 0
    sheets: list[Sheet] | None = None
    typed: Typed | None = None
    added: dict[str, Value] = {}
    grids: dict[int, Grid] = {}

    @property
    def values(self) -> list[Value]:
        return [*self.added.values(), *(x for sheet in self.sheets or () for x in sheet.values.values())]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        """A saved job may be damaged, so nothing in it is trusted."""
        for value in self.values:
            if not all(0 <= p <= 1 for p in (value.confidence, *value.alternatives.values())):
                raise ValueError("a confidence is not between 0 and 1")
            if value.crop and not _is_crop(value.crop):
                raise ValueError("a crop is not a small JPEG")
        for sheet in self.sheets or ():
            for n, (_, rows, columns) in enumerate(sheet.grids):
                cells = (cell_name(n, y, x) for y in range(rows) for x in range(columns))
                if min(rows, columns) < 1 or not all(name in sheet.values for name in cells):
                    raise ValueError("a table lacks some of its cells")
        return self


class Layout(Payload):
    """The columns of a results table that was opened without its form. Those in `words` hold no numbers."""

    columns: Annotated[list[str], Field(max_length=2 * MAX_FIELDS)]
    words: list[str] = []
    form: str | None = None


class Job(Payload):
    """`ticket` stands for its form. `corrections` and `removed` go by a value's key."""

    kind: Kind
    ticket: str | None = None
    layout: Layout | None = None
    pages: list[Page]
    corrections: dict[str, str] = {}
    removed: set[str] = set()

    def key(self, page: Page, copy: int, name: str) -> str:
        return f"{page.key}/{self.kind}/{copy}/{name}"


def check_count(values: int) -> None:
    if values > MAX_VALUES:
        raise LimitError(f"A job can hold up to {MAX_VALUES:,} values. Share the files among several jobs.")


def _is_crop(content: bytes) -> bool:
    try:
        with Image.open(io.BytesIO(content), formats=("JPEG",)) as crop:
            return max(crop.size) <= LARGEST_CROP
    except (OSError, Image.DecompressionBombError):
        return False
