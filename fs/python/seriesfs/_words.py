"""Spells Python's values as paths and options have them. The store's own parsers read those."""

import datetime
import decimal
import math
import re
import sys
from collections.abc import Iterable, Iterator, Mapping

from seriesfs import _native
from seriesfs._errors import refuse_column


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def is_missing(value: object) -> bool:
    """None, NaN, and the NA and NaT of pandas."""
    pandas = sys.modules.get("pandas")
    if pandas and pandas.api.types.is_scalar(value):
        return bool(pandas.isna(value))
    return value is None or (isinstance(value, float) and math.isnan(value))


def seconds(length: datetime.timedelta) -> str:
    micros = (length.days * 86400 + length.seconds) * 10**6 + length.microseconds
    nanos = micros * 1000 + getattr(length, "nanoseconds", 0)
    return f"{decimal.Decimal(f'{nanos}e-9'):f}".rstrip("0").rstrip(".")


def period(value: object) -> object:
    """A timedelta in its largest unit, so that whole days follow the dataset's clocks."""
    if not isinstance(value, datetime.timedelta):
        return value
    for unit, size in [("d", 86400), ("h", 3600), ("m", 60)]:
        count, rest = divmod(value, datetime.timedelta(seconds=size))
        if not rest:
            return f"{count}{unit}"
    return f"{seconds(value)}s"


def word(value: object) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return seconds(value)
    if isinstance(value, slice):
        if value.step is not None:
            raise TypeError(f"a range has no step, and this is {value!r}")
        return "..".join("" if end is None else word(end) for end in (value.start, value.stop))
    return str(value).lower() if isinstance(value, bool) else str(value)


def optional(value: object) -> str | None:
    return None if value is None else word(value)


def interval(value: object) -> str | None:
    return optional(slice(*value) if isinstance(value, tuple) and len(value) == 2 else value)


def items(value: object) -> list[str]:
    return [word(item) for item in value] if isinstance(value, Iterable) and is_list(value) else [
        word(value)]


def escaped(value: object) -> str:
    """One name or value of a path, or a list of them."""
    return ",".join(item.replace("%", "%25").replace(",", "%2C") for item in items(value))


def scope(where: Mapping[str, object] | None) -> dict[str, str]:
    """For a write. In print, a list or None would pass for a text, and name another series."""
    for column, value in (where or {}).items():
        if is_missing(value) or is_list(value) or isinstance(value, slice):
            raise refuse_column(column, f"takes one value in `where`, and not {value!r}")
    return {column: word(value) for column, value in (where or {}).items()}


def wanted_word(column: str, value: object) -> str:
    """Only a slice keeps its dots bare, so the store refuses it for a text column."""
    if not isinstance(value, slice):
        return "" if is_missing(value) else escaped(value).replace("..", "%2E%2E")
    if any(isinstance(end, str) and not re.match(r"[-+.]*(\d|inf)", end, re.IGNORECASE)
           for end in (value.start, value.stop)):
        raise refuse_column(column, f"takes a slice of numbers or times, and not {value!r}")
    return escaped(value)


def condition(selector: str, column: str, wanted: object) -> list[str]:
    values = list(wanted) if isinstance(wanted, Iterable) and is_list(wanted) else [wanted]
    if not values and selector == "where":
        raise refuse_column(column, "takes at least one value in `where`")
    listed = ",".join(wanted_word(column, value) for value in values)
    return [selector, escaped(column), listed] if values else []


def path(selectors: Mapping[str, object]) -> Iterator[str]:
    for name, value in selectors.items():
        if isinstance(value, Mapping):
            for column, wanted in value.items():
                yield from condition(name, column, wanted)
        elif name == "wide":
            yield from [name] if value else []
        elif value is not None:
            yield from (name, escaped(period(value)))


def setting(key: str, value: object) -> str:
    text = _native.join_names(items(value)) if is_list(value) else optional(value)
    return f"{key}={text or ''}"
