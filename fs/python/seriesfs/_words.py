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


def scope(where: Mapping[str, object] | None) -> dict[str, str]:
    """For a write. In print, a list or None would pass for a text, and name another series."""
    for column, value in (where or {}).items():
        if value is None or is_list(value) or isinstance(value, slice):
            raise refuse_column(column, f"takes one value in `where`, and not {value!r}")
    return {column: word(value) for column, value in (where or {}).items()}


def condition(selector: str, column: str, wanted: object) -> list[str]:
    """None is the missing value."""
    values = list(wanted) if isinstance(wanted, Iterable) and is_list(wanted) else [wanted]
    if not values and selector == "where":
        raise refuse_column(column, "takes at least one value in `where`")
    listed = escaped(["" if value is None else value for value in values])
    return [selector, escaped(column), listed] if values else []


def path(selectors: Mapping[str, object]) -> Iterator[str]:
    for name, value in selectors.items():
        if isinstance(value, Mapping):
            for column, wanted in value.items():
                yield from condition(name, column, wanted)
        elif value is True:
            yield name
        elif value is not None and value is not False:
            yield from (name, escaped(value))


def setting(key: str, value: object) -> str:
    return f"{key}={_native.join_names(items(value)) if is_list(value) else word(value)}"
