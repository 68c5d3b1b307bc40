"""Learning curves as CSV."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from corefnet.files import write_text

COLUMNS = (
    "strategy",
    "fold",
    "seed",
    "round",
    "split",
    "answers",
    "documents",
    "document_changes",
    "minutes",
    "pair_f1",
    "conll_f1",
)


def write_curve(rows: Iterable[Mapping[str, Any]], path: Path) -> None:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in rows:
        writer.writerow(round(row[name], 4) if isinstance(row[name], float) else row[name] for name in COLUMNS)
    write_text(path, text.getvalue())
