"""Rounded tables, which read the same as plain text and as Markdown."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from typing import Any

MARKUP = re.compile(r"[<&$*`~\\]|(?<=\])\(|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True, repr=False)
class Table:
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        """Each sign stands alone in a tag, where neither Markdown nor MathJax finds it a partner."""
        return MARKUP.sub(lambda sign: f"<span>&#{ord(sign[0])};</span>", self.text)

    def save(self, path: Path) -> None:
        Path(path).write_text(self.text + "\n", encoding="utf-8")


def table(
    rows: Mapping[Any, Mapping[Any, Any]] | Sequence[Mapping[Any, Any]],
    *,
    digits: int | Mapping[Any, int] = 1,
    corner: str = "",
) -> Table:
    """A row for each `name: {column: value}`, or each `{column: value}` of a list. Missing values stay blank.

    digits: decimals of the floats, for all columns or by column; 1 where not given.
    corner: the heading of the names.
    """
    records = list(rows.values() if isinstance(rows, Mapping) else rows)
    columns = [_column(corner, [str(name) for name in rows], 0)] if isinstance(rows, Mapping) else []
    for key in dict.fromkeys(key for record in records for key in record):
        places = digits.get(key, 1) if isinstance(digits, Mapping) else digits
        columns.append(_column(key, [record.get(key) for record in records], places))
    return Table("\n".join(f"| {' | '.join(line)} |" for line in zip(*columns)))


def sections(tables: Mapping[str, Sequence[Mapping[Any, Any]]], *, digits: int = 1) -> Table:
    """One Markdown page, with a heading and a table for each `title: rows`."""
    return Table("\n\n".join(f"## {title}\n\n{table(rows, digits=digits)}" for title, rows in tables.items()))


def _column(heading: Any, values: list[Any], digits: int) -> list[str]:
    """The heading, the rule and the cells, equally wide. A column with numbers is aligned right."""
    texts = [str(heading), *("" if value is None else _text(value, digits) for value in values)]
    texts = [text.replace("|", "¦").replace("\n", " ") for text in texts]
    width, align = (
        max(3, *map(len, texts)),
        str.rjust if any(isinstance(v, Real) for v in values) else str.ljust,
    )
    first, *cells = (align(text, width) for text in texts)
    return [first, align(":", width, "-"), *cells]


def _text(value: Any, digits: int) -> str:
    return (
        f"{value:z.{digits}f}" if isinstance(value, Real) and not isinstance(value, Integral) else str(value)
    )
