"""What only pandas knows of a frame. The dataset keeps it, so that the frame comes back alike.

It holds wishes, and no rows. One that the stored values no longer suit is passed over.
"""

import json
from dataclasses import dataclass, field
from typing import Any, TypedDict


class Style(TypedDict, total=False):
    label: Any  # if that is not the column's name: a number, or None for an unnamed index
    ticks: list[Any]  # a wish: see _native.plan()
    dtype: str  # if that is not the default for its values; "nullable" for Int64 and the like
    objects: str  # what an object column holds, as pandas infers it
    null: str  # "nan" or "NA", if an object column does not have None
    arrow: str  # the schema of an ArrowDtype, in hex
    order: list[str]  # the categories of an ordered categorical, in print


@dataclass
class Memo:
    index: list[str] | None = None  # None if no frame has said; the time is then the index
    styles: dict[str, Style] = field(default_factory=dict)  # of all its columns, in their order

    @staticmethod
    def parse(text: str | None) -> "Memo":
        stored = json.loads(text or "{}")
        return Memo(stored.get("index"), stored.get("styles", {}))

    def print(self) -> str:
        return json.dumps(vars(self), separators=(",", ":"))

    def stored_names(self, names: str | None) -> dict[str, str]:
        """What it calls each renamed column, of the `names` that the store offers for it."""
        return {name: next((each for each in offered if each in self.styles), offered[0])
                for name, offered in json.loads(names or "{}").items()}

    def renamed(self, names: dict[str, str]) -> "Memo":
        gone = set(names.values()) - names.keys()  # other columns, which had those names
        return Memo(self.index and [names.get(name, name) for name in self.index],
                    {names.get(name, name): style for name, style in self.styles.items()
                     if name not in gone})

    def of_names(self, names: str) -> "Memo":
        """Under a version's own names, which also take the place of labels."""
        own = {stored: name for name, stored in self.stored_names(names).items() if stored != name}
        memo = self.renamed(own)
        for name in own.values():
            memo.styles.get(name, {}).pop("label", None)
        return memo

    def extended(self, sent: "Memo", is_first: bool) -> "Memo":
        """As with types, a later frame speaks only for columns that are new or had only None."""
        if is_first:
            return sent
        if self.index is None:
            return self
        new = {name: style for name, style in sent.styles.items()
               if name not in self.styles or self.styles[name].get("objects") == "empty"}
        return Memo(self.index, self.styles | new)

    def of_version(self, durations: list[str]) -> "Memo":
        """Whether numbers are durations is their meaning, so each version says that itself."""
        def suited(name: str, style: Style) -> Style:
            if (name in durations) == (style.get("ticks", [""])[0] == "duration"):
                return style
            plain = Style(label=style["label"]) if "label" in style else Style()
            if name in durations:
                plain["ticks"] = ["duration", 9]
            return plain

        return Memo(self.index, {name: suited(name, style) for name, style in self.styles.items()})

    def of_aggregates(self, functions: list[str]) -> "Memo":
        """A count of durations is no duration. Several functions give the columns new names."""
        if len(functions) < 2:
            return self.of_plain_values() if functions == ["count"] else self
        styles = dict(self.styles)
        for name, style in self.styles.items():
            unlabelled = style.copy()
            unlabelled.pop("label", None)
            styles |= {new: Style() if function == "count" else unlabelled for function in functions
                       if (new := f"{name}_{function}") not in (self.index or [])}
        return Memo(self.index, styles)

    def of_plain_values(self) -> "Memo":
        """Only the index and the time keep their dtypes."""
        def kept(name: str, style: Style) -> Style:
            if name in (self.index or []):
                return style
            plain = Style(label=style["label"]) if "label" in style else Style()
            if "ticks" in style and style["ticks"][0] != "duration":
                plain["ticks"] = style["ticks"]
            return plain

        return Memo(self.index, {name: kept(name, style) for name, style in self.styles.items()})
