"""The options that decide a run's results, in a form that later options do not disturb."""

from dataclasses import asdict, fields
from typing import Any

from corefnet.model.embedders.transformer import TransformerSettings
from corefnet.model.kinds import MODELS
from corefnet.runs.config import RunSettings

# How many fields each class had in the first release. Those after them count only when they differ from their default.
_FIRST_FIELDS = dict(ActiveSettings=26, Prices=4, DataSettings=11, OptimiserSettings=7)  # noqa: C408
_FIRST_FIELDS |= dict(RankingSettings=6, MatrixSettings=8, TransformerSettings=8)  # noqa: C408


def _stable(defaults: Any, values: dict[str, Any]) -> dict[str, Any]:
    later = {each.name for each in fields(defaults)[_FIRST_FIELDS.get(type(defaults).__name__, 0) :]}
    return {key: value for key, value in values.items() if key not in later or value != getattr(defaults, key)}


def stable_facts(run: RunSettings) -> dict[str, Any]:
    groups = {"active": run.active, "data": run.data, "optimiser": run.optimiser, "prices": run.active.prices}
    facts: dict[str, Any] = {name: _stable(type(each)(), asdict(each)) for name, each in groups.items()}  # type: ignore[call-overload]
    facts["active"]["prices"], model = facts.pop("prices"), MODELS.get(run.model["kind"])
    facts["model"] = _stable(model.settings_class(), run.model) if model else run.model
    facts["embeddings"], facts["init_from"] = _stable(TransformerSettings(), run.embeddings), run.init_from
    if facts["embeddings"].get("precision") is None:
        facts["embeddings"].pop("precision", None)
    facts["trainer"] = {key: run.trainer[key] for key in run.trainer.keys() - {"accelerator", "enable_progress_bar"}}
    if facts["trainer"].get("precision") == "auto":
        facts["trainer"]["precision"] = "32-true"  # The first release's default.
    return facts | ({"callbacks": run.callbacks} if run.callbacks else {})
