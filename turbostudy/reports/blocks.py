"""What a report section is made of. All text is plain: the page escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    text: str
    lead: str = ""


@dataclass(frozen=True)
class Heading:
    kind: ClassVar[str] = "heading"
    text: str


@dataclass(frozen=True)
class Code:
    kind: ClassVar[str] = "code"
    text: str


@dataclass(frozen=True)
class Table:
    kind: ClassVar[str] = "table"
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""

    @property
    def prose(self) -> list[bool]:
        """Which columns hold words, and so read from the left."""
        return [
            all(isinstance(row[index], str) and not row[index].lstrip("+-")[:1].isdigit() for row in self.rows)
            for index in range(len(self.header))
        ]


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"
    title: str
    data: list[dict[str, Any]]
    layout: dict[str, Any]
    caption: str = ""
    wide: bool = False


@dataclass(frozen=True)
class Widget:
    """An interactive part: `assets/NAME.js` builds it from `data`, and `script` is trusted code that it needs."""

    kind: ClassVar[str] = "widget"
    name: str
    data: dict[str, Any]
    script: str = ""


Block = Text | Heading | Code | Table | Figure | Widget


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)
