"""The functions of the extension module. Only the package itself calls them."""

from collections.abc import Callable
from typing import Any, NewType

Handle = NewType("Handle", object)
Rows = NewType("Rows", object)
Query = NewType("Query", object)
Plan = NewType("Plan", object)
Column = tuple[object, object]  # Arrow's capsules of a schema and an array

VERSION: str


def open_store(path: bytes, create: bool, /) -> Handle:
    """Takes a store's folder or its mount point."""


def describe(store: Handle, dataset: str, /) -> tuple[bool, str | None, str | None]:
    """Whether no version or setting has chosen its time or keys yet; its memo, and its names."""


def lend(format: str, rows: int, buffers: list[object], dictionary: Column = ..., /) -> Column:
    """Shares contiguous buffers. The first is the validity, or None."""


def lend_texts(objects: object, nulls: tuple[object, ...], /) -> tuple[Column, object] | None:
    """Also gives the first null. None if one of the objects is no str, NaN or one of `nulls`."""


def rows_of_columns(rows: int, columns: list[tuple[str, Column, bool]], /) -> Rows:
    """Each has its name, and says whether it is a category."""


def rows_of_stream(stream: object, /) -> Rows:
    """Reads an Arrow stream to its end."""


def join_names(names: list[str], /) -> str:
    """As the value of a setting."""


def write(store: Handle, dataset: str, rows: Rows | None, *, mode: str, interval: str | None,
          where: list[str], columns: str | None, overrides: list[str], message: str | None,
          dry_run: bool, force: bool, if_version: str | None, at: str | None,
          memo: str | None) -> str:
    """Does what `seriesfs import --json` does. A memo of None stays as it is."""


def query(store: Handle, dataset: str, at: str | None, path: list[str],
          /) -> tuple[Query, int, str | None, str, list[str]]:
    """Finds a file below DATASET[@VERSION]. Also gives its number, memo, names and durations."""


def stream(query: Query, /) -> object:
    """The capsule of an Arrow stream."""


def plan(query: Query, wish: Callable[[str], tuple[str, int] | None], fit: bool,
         /) -> tuple[Plan, int, list[tuple[str, str, int, bool, bool]]]:
    """Gives the most rows, and each field's name, Arrow format, scale, is_category and is_time.

    `wish` may ask that a field be a "time", "zoned" or "duration" with so many decimals of a
    second. With `fit`, all rows are read, and the types that do not hold them are widened.
    """


def allocate(size: int, /) -> tuple[object, int]:
    """The owner and the address of so many bytes, which are not zeroed."""


def fill(query: Query, plan: Plan, targets: list[tuple[str, object, object]],
         /) -> tuple[int, list[Any]] | None:
    """Gives the number of rows and a result for each field, or None if the plan needs `fit`.

    ("values", array, mask or None)  whether the mask, which starts false, marks any null
    ("codes", int32 array, None)     the texts that they stand for; a null is -1
    ("objects", None, null)          the owner and the address of an array of str
    ("arrow", None, None)            a list of Column
    """


def fork_prepare() -> None:
    """See fork.h."""


def fork_finish(in_child: bool, /) -> None:
    """See fork.h."""
