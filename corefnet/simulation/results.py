"""A finished cell, as it is kept on disk."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from corefnet.active.cost import Prices, totals
from corefnet.active.events import Logged, from_plain, to_plain
from corefnet.errors import InputError
from corefnet.files import read_text, write_text

FORMAT_VERSION = 1
Row = dict[str, Any]


@dataclass
class CellResult:
    curve: list[Row]
    log: list[Logged] = field(default_factory=list)
    #: For each round, the CoNLL F1 of the completed seed and pool documents against their gold.
    completed: list[Row] = field(default_factory=list)
    #: The scores, by split, of a fresh model trained on the last round's completed documents.
    diluted: list[Row] = field(default_factory=list)
    #: For each pool document, the share of its instances that uncertainty picked first.
    shares: dict[str, float] = field(default_factory=dict)
    contradictions: int = 0

    def repriced(self, prices: Prices) -> list[Row]:
        rounds = {row["round"] for row in self.curve}
        minutes = {
            round: totals((entry for entry in self.log if entry.round <= round), prices).minutes for round in rounds
        }
        return [row | {"minutes": minutes[row["round"]]} for row in self.curve]

    def save(self, path: Path) -> None:
        log = [[entry.round, to_plain(entry.answer)] for entry in self.log]
        values = {name: getattr(self, name) for name in asdict(CellResult([]))}
        write_text(path, json.dumps({"format_version": FORMAT_VERSION, **values, "log": log}))

    @classmethod
    def load(cls, path: Path) -> "CellResult":
        text = read_text(path)
        try:
            values = json.loads(text)
            version = values.pop("format_version")
            if version <= FORMAT_VERSION:
                return cls(**values | {"log": [Logged(round, from_plain(answer)) for round, answer in values["log"]]})
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{path}: this result is damaged. Delete it, and its cell will run again.") from None
        raise InputError(f"{path}: a newer corefnet wrote this result (format version {version}). Upgrade corefnet.")
