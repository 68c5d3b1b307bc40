"""A study's settings, and the cells that they call for."""

import hashlib
import inspect
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from itertools import product
from typing import Any

from corefnet.active.cost import Prices
from corefnet.active.settings import PAGE
from corefnet.active.strategies import STRATEGIES, strategy_of
from corefnet.errors import ConfigError
from corefnet.runs.config import RunSettings, run_settings
from corefnet.runs.digests import stable_facts
from corefnet.settings import parse_settings, unknown_choice
from corefnet.simulation.protocols import FOLDS, Protocol, StudySettings

#: The paper's diagnostic, which orders documents by answers that no real annotator would have yet.
CHEATING = "cheating"
#: The reference cell, trained on every label of the seed and the pool.
FULL = "full"


@dataclass(frozen=True)
class Cell:
    name: str
    fold: int
    protocol: Protocol
    run: RunSettings
    study: StudySettings
    asks_pairs: bool

    def file_name(self, inputs: str) -> str:
        """Holds a digest of the settings and the ``inputs``, so that a changed study never passes for finished work."""
        facts, study, active = stable_facts(self.run), self.study, self.run.active
        facts["study"] = [self.protocol, study.documents, study.cut_mentions, inputs]
        if self.name == FULL:
            facts["active"] = [active.seed_documents, active.pool_documents, active.mentions]
        elif active.strategy_target and (module := inspect.getmodule(strategy_of(active).select)):
            facts["code"] = inspect.getsource(module)
        if self.name == FULL or study.dilute:
            facts["epochs"] = self.run.epochs
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:10]
        label = "".join(letter if letter.isalnum() else "_" for letter in self.name)
        return f"{label}-fold{self.fold}-seed{self.run.seed}-{digest}.json"


def split_settings(values: dict[str, Any]) -> tuple[StudySettings, dict[str, Any]]:
    """The study's own options, and those of its runs."""
    own = {each.name for each in fields(StudySettings)}
    study = parse_settings(StudySettings, {key: value for key, value in values.items() if key in own})
    for name in ("strategies", "folds", "seeds"):
        given = getattr(study, name)
        if not given or len(set(given)) < len(given):
            raise ConfigError(f"{name}={list(given)} is empty or repeats an entry. List each once.")
    if not set(study.folds) <= set(range(FOLDS)):
        raise ConfigError(f"folds={list(study.folds)} is not valid. Folds are numbered 0 to 9.")
    for option, plural, value in (("seed", "seeds", values["seed"]), ("data.fold", "folds", values["data"]["fold"])):
        if value:
            raise ConfigError(f"a study does not use {option}. Give {plural}=[...] instead.")
    # active=page brings a strategy along with its other settings, so that one is not the user's choice.
    unchosen = ("none", PAGE.strategy) if values["active"].get("editor") else ("none",)
    if values["active"]["strategy"] not in (*unchosen, *study.strategies):
        raise ConfigError("a study does not use active.strategy. Give strategies=[...] instead.")
    if target := values["active"].get("strategy_target"):  # It runs beside the listed strategies.
        variants = {target: {"strategy_target": target}} | study.variants
        study = replace(study, strategies=tuple(dict.fromkeys((*study.strategies, target))), variants=variants)
    return study, {key: value for key, value in values.items() if key not in own}


def other_prices(study: StudySettings, prices: Prices) -> dict[str, Prices]:
    return {
        name: parse_settings(Prices, asdict(prices) | changes, f"reprice.{name}")
        for name, changes in study.reprice.items()
    }


def plan(study: StudySettings, values: dict[str, Any]) -> Iterator[Cell]:
    """Seed by seed and fold by fold, so that a study cut short still compares all its strategies."""
    is_svm = values["model"]["kind"] == "svm"
    for seed, fold in product(study.seeds, study.folds):
        references: dict[Protocol, Cell] = {}
        for name in study.strategies:
            changes: dict[str, Any] = {"strategy": name, "strategy_target": None} | study.variants.get(name, {})
            rule, optimiser = changes["strategy"], values.get("optimiser", {}) | changes.pop("optimiser", {})
            if not changes["strategy_target"] and rule not in (*STRATEGIES, CHEATING):
                raise unknown_choice("strategy", rule, [*STRATEGIES, CHEATING, *study.variants])
            active = values["active"] | changes | {"prices": values["active"]["prices"] | changes.get("prices", {})}
            active["strategy"] = "random_document" if rule == CHEATING else rule
            run = run_settings(values | {"seed": seed, "active": active, "optimiser": optimiser})
            kinds = strategy_of(run.active).kinds
            asks_pairs = kinds == {"pair"}
            protocol: Protocol = (
                ("instances" if asks_pairs else "documents") if study.protocol == "paper" else study.protocol
            )
            if protocol == "instances" and not (is_svm and asks_pairs):
                raise ConfigError("folds of instances need model=svm and a pair strategy. Use protocol=documents.")
            if is_svm and not kinds <= {"pair", "document"}:
                raise ConfigError(f"model=svm judges pairs, and {rule} asks for antecedents. Use model=ranking.")
            # Between folds of instances, closure would leak validation labels.
            active = replace(run.active, strategy=rule, closure=run.active.closure and protocol != "instances")
            data = replace(run.data, fold=fold) if protocol == "splits" else run.data
            cell = Cell(name, fold, protocol, replace(run, data=data, active=active), study, asks_pairs)
            references.setdefault(protocol, replace(cell, name=FULL))
            yield cell
        if study.full:
            yield from references.values()
