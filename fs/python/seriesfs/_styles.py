"""Gives a column the rarer dtypes that it was written with, where that changes no value."""

import functools
import importlib
from typing import Any

import numpy as np
import pandas as pd

from seriesfs._memo import Style


@functools.cache
def has_pyarrow() -> bool:
    try:
        return bool(importlib.import_module("pyarrow"))
    except ImportError:
        return False


def has_more(style: Style) -> bool:
    """Whether restore() has anything to do."""
    return bool(style) and (
        "arrow" in style or style.get("dtype") in ("category", "float16")
        or style.get("objects") not in (None, "string", "decimal"))


def as_arrow(values: Any, schema: str) -> Any:
    import pyarrow
    kind = pyarrow.ipc.read_schema(pyarrow.py_buffer(bytes.fromhex(schema))).types[0]
    try:
        array = pyarrow.array(values, from_pandas=True)
        cast = array.cast(kind)
        if not cast.cast(array.type).equals(array):
            return values
    except pyarrow.ArrowException:
        return values
    return pd.arrays.ArrowExtensionArray(cast)


def as_categories(values: Any, order: list[str] | None) -> Any:
    if isinstance(values, pd.arrays.IntegerArray):  # its nulls are codes, and not categories
        values = pd.Categorical(values, np.unique(values.dropna().to_numpy(values.dtype.type)))
    values = pd.Categorical(values)
    found = {str(category): category for category in values.categories}
    if order is None or not found.keys() <= set(order):
        return values
    if not all(isinstance(category, str) for category in found.values()):
        return values.set_categories([found[text] for text in order if text in found], ordered=True)
    return values.set_categories(order, ordered=True)


def as_objects(values: Any, kind: str) -> Any:
    if kind == "date":
        if values.dtype.kind != "M" or not (values.isna() | (values.normalize() == values)).all():
            return values
        objects = values.date
    else:
        objects = np.array(values.astype(object))
    objects[pd.isna(values)] = None
    return objects


def restore(values: Any, style: Style) -> Any:
    if "arrow" in style:
        return as_arrow(values, style["arrow"]) if has_pyarrow() else values
    if "objects" in style:
        return as_objects(values, style["objects"])
    if style["dtype"] == "category":
        return as_categories(values, style.get("order"))
    if values.dtype != np.float32:
        return values
    # The store has a half's shortest spelling, and so not its exact value as a wider float.
    with np.errstate(over="ignore"):
        halves = values.astype(np.float16)
    spelled = halves.astype(str).astype(np.float32)
    return halves if np.array_equal(spelled, values, equal_nan=True) else values
