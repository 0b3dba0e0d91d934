"""The store. pandas is imported only when a frame is asked for."""

from __future__ import annotations

import datetime
import json
import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict

from seriesfs import _native, _words
from seriesfs._memo import Memo

if TYPE_CHECKING:
    import pandas as pd

Time = str | datetime.date
Period = str | datetime.timedelta
Interval = Time | int | tuple[Time | None, Time | None]
Conditions = Mapping[str, object]  # for each column a value, a slice, None, or a list of those


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        """A capsule."""


class Outcome(TypedDict):
    """What `seriesfs import --json` prints."""

    dataset: str
    action: str
    result: str
    version: int | None
    added: int
    changed: int
    removed: int
    unchanged: int
    discarded: int
    message: str
    notes: str
    dry_run: bool


class Scan:
    """A selection of one version, which polars, DuckDB and pyarrow can read any number of times."""

    def __init__(self, query: _native.Query, version: int, memo: Memo) -> None:
        self._query, self._memo = query, memo
        self.version = version

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object:
        return _native.stream(self._query)

    def to_pandas(self) -> pd.DataFrame:
        from seriesfs import _to_pandas
        return _to_pandas.read(self._query, self._memo)


class Store:
    """A store, by its folder or by where it is mounted. The first write makes it if need be."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = os.path.abspath(os.path.expanduser(path))
        self._handle: _native.Handle | None = None

    def __repr__(self) -> str:
        return f"seriesfs.Store({self.path!r})"

    def __reduce__(self) -> tuple[type[Store], tuple[str]]:
        return type(self), (self.path,)

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of the store's files until it is used again. Scans keep theirs."""
        self._handle = None

    def _open(self, create: bool) -> _native.Handle:
        handle = self._handle
        if handle is None:
            handle = self._handle = _native.open_store(os.fsencode(self.path), create)
        return handle

    def write(self, dataset: str, frame: pd.DataFrame | ArrowStream | None = None, *,
              mode: str = "update", interval: Interval | None = None,
              where: Mapping[str, object] | None = None, columns: Iterable[str] | None = None,
              set: Mapping[str, object] | None = None, message: str | None = None,
              dry_run: bool = False, force: bool = False, if_version: int | None = None,
              at: Time | None = None) -> Outcome:
        """Changes a dataset, or creates it. The keywords are the options of `seriesfs import`."""
        settings = dict(set or {})
        rows, sent = None, Memo()
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(frame, (pandas.DataFrame, pandas.Series)):
            from seriesfs import _from_pandas
            rows, sent, identity = _from_pandas.lend(frame)
        elif hasattr(frame, "__arrow_c_stream__") and frame is not None:
            rows, identity = _native.rows_of_stream(frame.__arrow_c_stream__()), {}
        elif frame is None and mode == "delete" and (interval is not None or where):
            identity = {}
        else:
            raise TypeError("write() takes a pandas frame or an Arrow stream, and this is "
                            f"{type(frame).__name__}")

        handle = self._open(create=mode != "delete")
        is_blank, text, names = _native.describe(handle, dataset)
        memo = Memo.parse(text)
        if is_blank and not settings.keys() & {"time", "keys"}:
            settings.update(identity)
        sent = sent.renamed(memo.stored_names(names))
        if mode != "replace" or interval is not None or where or columns is not None:
            sent = memo.extended(sent, is_blank)
        outcome: Outcome = json.loads(_native.write(
            handle, dataset, rows, mode=mode, interval=_words.interval(interval),
            where=[f"{name}={value}" for name, value in _words.scope(where).items()],
            columns=None if columns is None else _words.escaped(columns),
            overrides=[_words.setting(key, value) for key, value in settings.items()],
            message=message, dry_run=dry_run, force=force,
            if_version=_words.optional(if_version), at=_words.optional(at),
            memo=None if mode == "delete" or sent == memo else sent.print()))
        return outcome

    def scan(self, dataset: str, version: int | str | None = None, *, at: Time | None = None,
             range: Interval | None = None, columns: Iterable[str] | None = None,
             where: Conditions | None = None, except_: Conditions | None = None,
             every: Period | None = None, agg: str | Iterable[str] | None = None,
             fill: Literal["empty", "previous"] | None = None, head: int | None = None,
             tail: int | None = None, wide: bool = False, table: str | None = None,
             **selectors: object) -> Scan:
        """Selects rows as a path does. Any selector can be a keyword, as in `since=3`.

        `version` is a number or a tag, and `at` a time. `table` names a computed file, such as
        "history". It is "data" by default, or "changes" with `since`.
        """
        if version is not None and at is not None:
            raise TypeError("give a version or `at`, but not both")
        table = table or ("data" if selectors.get("since") is None else "changes")
        functions = None if agg is None else ",".join(_words.items(agg)).split(",")
        path = _words.path({"range": _words.interval(range), "columns": columns, "where": where,
                            "except": except_, "every": every, "agg": functions, "fill": fill,
                            "head": head, "tail": tail, "wide": bool(wide), **selectors})
        name = dataset if version is None else f"{dataset}@{_words.word(version)}"
        query, number, stored, names, durations = _native.query(
            self._open(create=False), name, _words.optional(at), [*path, f"{table}.csv"])
        memo = Memo.parse(stored).of_names(names).of_version(durations)
        memo = memo.of_plain_values() if wide else memo.of_aggregates(functions or [])
        return Scan(query, number, memo)

    def read(self, dataset: str, version: int | str | None = None, *, at: Time | None = None,
             range: Interval | None = None, columns: Iterable[str] | None = None,
             where: Conditions | None = None, except_: Conditions | None = None,
             every: Period | None = None, agg: str | Iterable[str] | None = None,
             fill: Literal["empty", "previous"] | None = None, head: int | None = None,
             tail: int | None = None, wide: bool = False, table: str | None = None,
             **selectors: object) -> pd.DataFrame:
        """The rows that `scan` selects, as a pandas frame."""
        return self.scan(dataset, version, at=at, range=range, columns=columns, where=where,
                         except_=except_, every=every, agg=agg, fill=fill, head=head, tail=tail,
                         wide=wide, table=table, **selectors).to_pandas()
