"""Lends a frame's arrays to the store as Arrow columns. That needs no pyarrow."""

from __future__ import annotations

import datetime
import decimal
import re
from typing import Any

import numpy as np
import pandas as pd

from seriesfs import _native
from seriesfs._errors import Refused, refuse_column
from seriesfs._memo import Memo, Style

FORMATS = {"i1": "c", "i2": "s", "i4": "i", "i8": "l", "u1": "C", "u2": "S", "u4": "I", "u8": "L",
           "f2": "e", "f4": "f", "f8": "g"}
SCALES = {"s": 0, "ms": 3, "us": 6, "ns": 9}
MASKED = (pd.arrays.BooleanArray, pd.arrays.IntegerArray, pd.arrays.FloatingArray)
NULLS = (None, pd.NA, pd.NaT)
DECIMAL_DIGITS = (38, 76)  # of 16 and of 32 bytes


def bits(flags: Any) -> Any:
    return np.packbits(flags, bitorder="little")


def validity(nulls: Any) -> Any:
    return bits(~nulls) if nulls is not None and nulls.any() else None


def lend_numbers(name: str, values: Any, nulls: Any = None) -> _native.Column:
    if values.dtype.kind == "b":
        return _native.lend("b", len(values), [validity(nulls), bits(values)])
    if not (format := FORMATS.get(values.dtype.str[1:])):
        raise refuse_column(name, f"has the type {values.dtype}, which cannot be stored")
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    return _native.lend(format, len(values), [validity(nulls), values])


def zone_name(name: str, zone: datetime.tzinfo) -> str:
    for attribute in ("key", "zone"):  # of zoneinfo, and of pytz
        if isinstance(key := getattr(zone, attribute, None), str):
            return key
    offset = zone.utcoffset(None)
    if offset is None or offset.seconds % 60:
        raise refuse_column(name, "has a time zone without a name; give it one with tz_convert()")
    hours, minutes = divmod(abs(offset).seconds // 60, 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}" if offset else "UTC"


def lend_ticks(name: str, array: Any, style: Style) -> _native.Column:
    unit, zone = getattr(array, "unit", "ns"), getattr(array, "tz", None)
    ticks = np.ascontiguousarray(array.view("i8"))
    if array.dtype.kind == "m":
        kind, format = "duration", f"tD{unit[0]}"
    elif zone is None:
        kind, format = "time", f"ts{unit[0]}:"
    else:
        kind, format = "zoned", f"ts{unit[0]}:{zone_name(name, zone)}"
    style["ticks"] = [kind, SCALES[unit]]
    return _native.lend(format, len(ticks), [validity(array.isna()), ticks])


def lend_decimals(name: str, values: Any) -> _native.Column:
    nulls = pd.isna(values)
    numbers = np.where(nulls, np.array(decimal.Decimal(0)), values)
    if not all(number.is_finite() for number in numbers):
        raise refuse_column(name, "has an infinite decimal; convert the column to floats")
    scale = max(0, *(-number.as_tuple().exponent for number in numbers))
    digits = scale + max(0, *(number.adjusted() + 1 for number in numbers if number), 0)
    if digits > DECIMAL_DIGITS[-1]:
        raise refuse_column(name, f"needs more than {DECIMAL_DIGITS[-1]} digits")
    is_wide = digits > DECIMAL_DIGITS[0]
    width, exact = 16 << is_wide, decimal.Context(prec=DECIMAL_DIGITS[-1])
    data = b"".join(int(number.scaleb(scale, exact)).to_bytes(width, "little", signed=True)
                    for number in numbers)
    return _native.lend(f"d:{DECIMAL_DIGITS[is_wide]},{scale},{8 * width}", len(values),
                        [validity(nulls), data])


def lend_objects(name: str, values: Any, style: Style) -> _native.Column:
    if texts := _native.lend_texts(values, NULLS):
        column, null = texts
        style["objects"] = "string"
        if null is not None:
            style["null"] = "NA" if null is pd.NA else "nan"
        return column
    kind = style["objects"] = pd.api.types.infer_dtype(values[~pd.isna(values)])
    if kind == "decimal":
        return lend_decimals(name, values)
    if kind == "integer" and max(abs(int(value)) for value in values[~pd.isna(values)]) >> 63:
        return lend_decimals(name, np.array([decimal.Decimal("nan" if null else int(value))
                                             for value, null in zip(values, pd.isna(values))]))
    if kind == "date" and not any(isinstance(value, datetime.datetime) and value is not pd.NaT
                                  for value in values):
        nulls = pd.isna(values)
        days = np.where(nulls, np.array(None), values).astype("M8[D]").astype(np.int32)
        return _native.lend("tdD", len(days), [validity(nulls), days])
    if kind in ("boolean", "integer", "floating", "datetime", "timedelta"):
        array = pd.array(values)
        if not pd.api.types.is_object_dtype(array.dtype):
            return lend_array(name, array, {})
    raise refuse_column(name, f"holds objects that are not of one plain type ({kind}); "
                        "convert it, as with astype(str)")


def lend_categories(name: str, array: Any, style: Style) -> _native.Column:
    categories = array.categories
    style["dtype"] = "category"
    if array.ordered:
        style["order"] = [str(category) for category in categories]
    inner: Style = {}
    dictionary = lend_array(name, categories.array, inner)
    if "ticks" in inner:
        style["ticks"] = inner["ticks"]
    if inner.get("objects") == "string" or isinstance(categories.dtype, pd.StringDtype):
        # Arrow has no dictionary of a dictionary, which is what objects are lent as.
        texts = [category.encode() for category in categories]
        offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
        dictionary = _native.lend("U", len(texts), [None, offsets, b"".join(texts)])
    codes = np.ascontiguousarray(array.codes)
    return _native.lend(FORMATS[codes.dtype.str[1:]], len(codes), [validity(codes < 0), codes],
                        dictionary)


def lend_arrow(array: Any) -> _native.Column:
    chunks = array.__arrow_array__()
    whole = chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
    column: _native.Column = whole.__arrow_c_array__()
    return column


def lend_array(name: str, array: Any, style: Style) -> _native.Column:
    dtype = array.dtype
    if isinstance(dtype, pd.StringDtype):
        style["dtype"] = f"string[{dtype.storage}]" if dtype.na_value is pd.NA else "str"
        if dtype.storage == "python":
            return lend_objects(name, np.asarray(array), {})
        return lend_arrow(array)
    if isinstance(dtype, pd.ArrowDtype):
        import pyarrow
        style["arrow"] = pyarrow.schema([("", dtype.pyarrow_dtype)]).serialize().hex().decode()
        if pyarrow.types.is_duration(dtype.pyarrow_dtype):
            style["ticks"] = ["duration", SCALES[dtype.pyarrow_dtype.unit]]
        return lend_arrow(array)
    if isinstance(dtype, pd.CategoricalDtype):
        return lend_categories(name, array, style)
    if isinstance(array, (pd.arrays.DatetimeArray, pd.arrays.TimedeltaArray)):
        return lend_ticks(name, array, style)
    if isinstance(array, MASKED):
        style["dtype"] = "nullable"
        return lend_numbers(name, array.to_numpy(dtype.numpy_dtype, na_value=dtype.type(0)),
                            array.isna())
    if isinstance(dtype, pd.PeriodDtype):
        raise refuse_column(name, "holds pandas periods; convert it with to_timestamp()")
    values = np.asarray(array)
    if values.dtype == object:
        if len(values) and all(value is None for value in values):
            style["objects"] = "empty"  # as text, it would turn later numbers into text
            return _native.lend("n", len(values), [])
        return lend_objects(name, values, style)
    if values.dtype == np.float16:
        style["dtype"] = "float16"
    return lend_numbers(name, values)


def has_times(frame: pd.DataFrame) -> bool:
    """Also as date objects or as text, which is how read_csv() leaves them."""
    return any(column.dtype.kind == "M" or (
        len(column) and re.match(r"\d{4}-\d\d-\d\d", str(column.iloc[0])))
        for _, column in frame.items())


def index_levels(frame: pd.DataFrame) -> dict[str, pd.Index]:
    """By the names of their columns. Row numbers are left out, unless they might be years."""
    index = frame.index
    if index.nlevels == 1 and index.name is None and index.dtype.kind in "iu" and (
            isinstance(index, pd.RangeIndex) or has_times(frame)):
        return {}
    levels: dict[str, pd.Index] = {}
    for number, label in enumerate(index.names):
        level = index.get_level_values(number)
        name = str(label)
        if label is None:
            name = "time" if level.dtype.kind == "M" else "index"
            while name in levels or name in index.names or name in frame.columns:
                name += "_"
        if name in levels:
            raise refuse_column(name, "is in the index twice")
        levels[name] = level
    return levels


def lend(frame: Any) -> tuple[_native.Rows, Memo, dict[str, object]]:
    """Also gives the settings by which a new dataset has the identity that the index has."""
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    if frame.columns.nlevels > 1:
        raise Refused("the columns have several levels; join their names, or stack them", "refused")
    levels = index_levels(frame)
    memo, columns = Memo(list(levels)), []
    for name, label, array in [*((name, level.name, level.array) for name, level in levels.items()),
                               *((str(label), label, each.array) for label, each in frame.items())]:
        style = memo.styles[name] = Style()
        if label is None or isinstance(label, (int, float)):
            style["label"] = label
        columns.append((name, lend_array(name, array, style), style.get("dtype") == "category"))

    identity: dict[str, object] = {}
    if time := next((name for name, level in levels.items() if level.dtype.kind == "M"), None):
        identity["time"] = [time]
        if keys := [name for name in levels if name != time]:
            identity["keys"] = keys
    return _native.rows_of_columns(len(frame), columns), memo, identity
