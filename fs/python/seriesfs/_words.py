"""Spells Python's values as paths and options have them. The store's own parsers read those."""

import datetime
from collections.abc import Iterable, Iterator, Mapping

from seriesfs import _native
from seriesfs._errors import refuse_column


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def word(value: object) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, slice):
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


def conditions(where: Mapping[str, object] | None) -> dict[str, str]:
    """In print, a list or None would pass for a text, and quietly match other rows or none."""
    for column, value in (where or {}).items():
        if value is None or is_list(value):
            raise refuse_column(column, f"takes one value in `where`, and not {value!r}")
    return {column: word(value) for column, value in (where or {}).items()}


def path(selectors: Mapping[str, object]) -> Iterator[str]:
    for keyword, value in selectors.items():
        name = keyword.rstrip("_")  # as in except_
        if isinstance(value, Mapping):
            for column, wanted in value.items():
                yield from (name, escaped(column), escaped(wanted))
        elif value is True:
            yield name
        elif value is not None and value is not False:
            yield from (name, escaped(value))


def setting(key: str, value: object) -> str:
    return f"{key}={_native.join_names(items(value)) if is_list(value) else word(value)}"
