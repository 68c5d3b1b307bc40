"""Strategies: functions from scores and labels to the next tasks."""

from dataclasses import replace

from corefnet.active.settings import ActiveSettings
from corefnet.active.strategies import mentions, paper, rules
from corefnet.active.strategies.base import ScoredPool, Strategy, gives
from corefnet.errors import ConfigError
from corefnet.settings import imported, unknown_choice

__all__ = ["STRATEGIES", "ScoredPool", "Strategy", "gives", "strategy_named", "strategy_of"]

STRATEGIES: dict[str, Strategy] = {
    "random": paper.random,
    "uncertainty": paper.uncertainty,
    "inertial": paper.inertial,
    **{rule: paper.documents_by(rule) for rule in rules.DOCUMENT_RULES},
    "random_mention": mentions.random_mention,
    "entropy": mentions.entropy,
    "passage": mentions.passage,
    "cost_aware": mentions.cost_aware,
    "auto": mentions.auto,
    "by_hand": replace(paper.documents_by("random_document"), assists=False),
}


def strategy_named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise unknown_choice("strategy", name, STRATEGIES)
    return STRATEGIES[name]


def strategy_of(settings: ActiveSettings) -> Strategy:
    if settings.strategy_target is None:
        return strategy_named(settings.strategy)
    found = imported(settings.strategy_target, "the strategy")
    if not isinstance(found, Strategy):
        raise ConfigError(
            f'the strategy "{settings.strategy_target}" does not say what kind of task it gives. Put @gives("pair"), '
            '"mention", "passage" or "document" above it, from corefnet.active.strategies.'
        )
    return found
