"""Has the store decode into the very arrays that a frame keeps: one 2-D block for each dtype."""

from __future__ import annotations

import decimal
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from seriesfs import _native, _styles
from seriesfs._errors import Error
from seriesfs._memo import Memo, Style

PANDAS = int(pd.__version__.partition(".")[0])
DTYPES = {"b": "?", "c": "i1", "s": "i2", "i": "i4", "l": "i8", "C": "u1", "S": "u2", "I": "u4",
          "L": "u8", "f": "f4", "g": "f8"}
UNITS = ["s", "ms", "us", "ns"]

if PANDAS >= 3:
    from pandas.api.internals import create_dataframe_from_blocks
else:
    from pandas.core.internals import BlockManager
    from pandas.core.internals.api import make_block

    def create_dataframe_from_blocks(blocks: Any, index: Any, columns: Any) -> pd.DataFrame:
        """By what pandas 2 offers to other libraries. Its public constructors would copy."""
        manager = BlockManager([make_block(values, places, ndim=2) for values, places in blocks],
                               [columns, index])
        if hasattr(pd.DataFrame, "_from_mgr"):
            return pd.DataFrame._from_mgr(manager, manager.axes)
        return pd.DataFrame(manager)


@dataclass
class Field:
    name: str
    format: str
    scale: int
    is_category: bool
    is_time: bool
    style: Style
    target: tuple[str, Any, Any] = ("objects", None, None)
    block: Any = None  # of which its values are this row, while they are as they were decoded
    row: int = 0
    values: Any = None


class Memory:
    """Lends numpy an array that the extension owns."""

    def __init__(self, owner: object, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self.owner = owner
        self.__array_interface__ = {"version": 3, "typestr": np.dtype(dtype).str, "shape": shape,
                                    "data": (address, False)}


def empty(columns: int, rows: int, dtype: str) -> Any:
    owner, address = _native.allocate(columns * rows * np.dtype(dtype).itemsize)
    return np.asarray(Memory(owner, address, (columns, rows), dtype))


@dataclass
class Chunk:
    column: _native.Column

    def __arrow_c_array__(self, requested_schema: object = None) -> _native.Column:
        return self.column


def text_dtype(style: Style) -> Any:
    """None for objects."""
    if style.get("objects") == "string":
        return None
    name = style.get("dtype", "")
    if name.startswith("string"):
        return pd.api.types.pandas_dtype(name if _styles.has_pyarrow() else "string[python]")
    return pd.api.types.pandas_dtype("str") if PANDAS >= 3 and (
        pd.options.future.infer_string) else None


def text_target(field: Field, capacity: int) -> tuple[str, Any, Any]:
    if field.format != "U":
        return "objects", None, None
    if field.is_category:
        return "codes", np.empty(capacity, np.int32), None
    if (dtype := text_dtype(field.style)) is None:
        return "objects", None, {"nan": np.nan, "NA": pd.NA}.get(field.style.get("null", ""))
    return ("objects", None, dtype.na_value) if dtype.storage == "python" else ("arrow", None, None)


def allocate(fields: list[Field], capacity: int, index: list[str]) -> None:
    groups = defaultdict(list)
    for field in fields:
        if field.format in DTYPES or field.format.startswith("ts"):
            # An index outlives most frames, and should not keep their blocks alive.
            alone = field.name in index or field.format not in DTYPES
            groups[field.format, alone and field.name].append(field)
        else:
            field.target = text_target(field, capacity)
    for (format, _), members in groups.items():
        block = empty(len(members), capacity, DTYPES.get(format, "i8"))
        for row, field in enumerate(members):
            needs_mask = block.dtype.kind != "f" and not field.is_time
            field.block, field.row = block, row
            field.target = "values", block[row], np.zeros(capacity, bool) if needs_mask else None


def text_values(field: Field, result: Any, rows: int) -> Any:
    form, codes, _ = field.target
    if form == "codes":
        return pd.Categorical.from_codes(codes[:rows], result).reorder_categories(sorted(result))
    dtype = text_dtype(field.style)
    if form == "arrow":
        import pyarrow
        chunks = [pyarrow.array(Chunk(column)) for column in result]
        return dtype.__from_arrow__(pyarrow.chunked_array(chunks, pyarrow.large_string()))
    objects = np.asarray(Memory(result[0], result[1], (rows,), "O"))
    if field.format != "U":
        return np.array([text and decimal.Decimal(text) for text in objects], object)
    return objects if dtype is None else pd.array(objects, dtype, copy=False)


def time_values(field: Field, ticks: Any, nulls: Any) -> Any:
    unit = UNITS[field.scale // 3]
    if nulls is not None:
        ticks[nulls] = np.iinfo(np.int64).min
    if not field.format.startswith("ts"):
        return pd.TimedeltaIndex(ticks.view(f"m8[{unit}]"), copy=False).array
    if not (zone := field.format[4:]):
        return pd.DatetimeIndex(ticks.view(f"M8[{unit}]"), copy=False).array
    if PANDAS < 2 and unit != "ns":
        raise Error(f'"{field.name}" has times that only pandas 2 can hold')
    return pd.DatetimeIndex(ticks, dtype=pd.DatetimeTZDtype(unit, zone), copy=False).array


def values_of(field: Field, result: Any, rows: int) -> Any:
    """None if it is a plain row of its block."""
    form, values, nulls = field.target
    if form != "values":
        return text_values(field, result, rows)
    is_duration = field.format == "l" and field.style.get("ticks", [""])[0] == "duration"
    if field.format not in DTYPES or is_duration:
        return time_values(field, values[:rows], nulls[:rows] if result else None)
    if not result and field.style.get("dtype") != "nullable":
        return None
    if values.dtype.kind == "f":
        return pd.arrays.FloatingArray(values[:rows], np.isnan(values[:rows]))
    masked = pd.arrays.BooleanArray if values.dtype.kind == "b" else pd.arrays.IntegerArray
    return masked(values[:rows], nulls[:rows])


def decode(query: _native.Query, memo: Memo) -> tuple[list[Field], list[str], int]:
    """The fields with their values, the names of the index, and the number of rows."""
    def wish(name: str) -> tuple[str, int] | None:
        kind, scale = memo.styles.get(name, {}).get("ticks", ("time", None))
        return (kind, 9) if PANDAS < 2 or name in finer else (
            None if scale is None else (kind, scale))

    finer: set[str] = set()  # durations that their first unit no longer counts
    for fit in (False, True):
        plan, capacity, described = _native.plan(query, wish, fit)
        if fit and (finer := {name for name, format, *_ in described
                              if format != "l" and (wish(name) or ("",))[0] == "duration"}):
            plan, capacity, described = _native.plan(query, wish, fit)
        fields = [Field(*each, memo.styles.get(each[0], {})) for each in described]
        names = {field.name for field in fields}
        index = memo.index or []
        if memo.index is None or not names.issuperset(index):
            index = [field.name for field in fields if field.is_time]
        allocate(fields, capacity, index)
        if filled := _native.fill(query, plan, [field.target for field in fields]):
            break
    assert filled
    rows, results = filled
    for field, result in zip(fields, results):
        field.values = values_of(field, result, rows)
        if _styles.has_more(field.style):
            plain = field.block[field.row, :rows] if field.values is None else field.values
            field.values = _styles.restore(plain, field.style)
    return fields, index, rows


def blocks_of(columns: list[Field], rows: int) -> Iterator[tuple[Any, Any]]:
    """Each with the places of its columns."""
    runs = defaultdict(list)
    for place, field in enumerate(columns):
        values = field.values
        if values is None:
            runs[id(field.block)].append((field.row, place))
        elif isinstance(values, (np.ndarray, pd.arrays.DatetimeArray, pd.arrays.TimedeltaArray)):
            yield values.reshape(1, rows), np.array([place])
        else:
            yield values, np.array([place])
    for members in runs.values():
        for _, group in itertools.groupby(enumerate(members), lambda item: item[1][0] - item[0]):
            run = [member for _, member in group]
            block = columns[run[0][1]].block
            yield block[run[0][0]:run[-1][0] + 1, :rows], np.array([place for _, place in run])


def index_of(levels: list[Field], rows: int) -> pd.Index:
    indexes = []
    for field in levels:
        values = field.block[field.row, :rows] if field.values is None else field.values
        indexes.append(pd.Index(values, dtype=values.dtype, copy=False,
                                name=field.style.get("label", field.name)))
    if len(indexes) > 1:
        return pd.MultiIndex.from_arrays(indexes)
    return indexes[0] if indexes else pd.RangeIndex(rows)


def read(query: _native.Query, memo: Memo) -> pd.DataFrame:
    fields, index, rows = decode(query, memo)
    by_name = {field.name: field for field in fields}
    columns = [field for field in fields if field.name not in index]
    if columns and columns[0].is_time and columns[0].name in memo.styles:
        # The store puts the time first. It goes back behind the columns that it followed.
        earlier = set(itertools.takewhile(lambda name: name != columns[0].name, memo.styles))
        columns.insert(sum(field.name in earlier for field in columns), columns.pop(0))
    labels = pd.Index([field.style.get("label", field.name) for field in columns])
    return create_dataframe_from_blocks(list(blocks_of(columns, rows)),
                                        index_of([by_name[name] for name in index], rows), labels)
