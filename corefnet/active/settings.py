"""The settings of an active run."""

from dataclasses import dataclass, field
from typing import Literal

from corefnet.active.cost import Prices
from corefnet.settings import bounded


@dataclass(frozen=True)
class ActiveSettings:
    strategy: str = "uncertainty"
    #: Whether the pool's mentions are given, or must be found by the model.
    mentions: Literal["gold", "predicted"] = "gold"
    #: The seed: whole random documents, and random pairs from the rest.
    seed_documents: int = bounded(0, ge=0)
    seed_pairs: int = bounded(100, ge=0)
    #: A random subset of the training documents to use as the pool. None takes all.
    pool_documents: int | None = bounded(None, gt=0)
    #: Answers a round. A whole document is always finished, so it may overshoot this and the budget.
    round_size: int = bounded(50, gt=0)
    #: If set, rounds are measured in modelled minutes instead, which is fair between kinds of question.
    round_minutes: float | None = bounded(None, gt=0)
    #: Each round is this many times the size of the one before.
    round_growth: float = bounded(1.0, ge=1)
    #: The run stops at the first of these limits: answers, minutes and rounds since the seed.
    budget: int | None = bounded(600, ge=0)
    budget_minutes: float | None = bounded(None, ge=0)
    rounds: int | None = bounded(None, ge=0)
    #: It also stops once the completed pool has agreed with the round before, to this CoNLL F1, so often in a row.
    stable_rounds: int | None = bounded(None, gt=0)
    stable_f1: float = bounded(97.0, ge=0, le=100)
    #: Training steps on the seed, and after each round.
    seed_steps: int = bounded(100, gt=0)
    steps_per_round: int = bounded(50, gt=0)
    #: Close answers under transitivity, so that nothing implied is asked.
    closure: bool = True
    inertial_band: float = bounded(0.75, ge=0)
    #: The most answers that inertial asks in one visit to a document. None is the paper's rule.
    visit_cap: int | None = bounded(None, gt=0)
    narrow_band: float = bounded(0.2, ge=0)
    passage_mentions: int = bounded(20, gt=0)
    #: auto asks about a mention if the chance that the model is wrong exceeds this, and about this share of the rest.
    doubt: float = bounded(0.05, ge=0, le=1)
    confident_share: float = bounded(0.05, ge=0, le=1)
    #: With predicted mentions, auto reads passages for this many answers, and then for every other hundred.
    reading_answers: int = bounded(500, ge=0)
    #: In a document with answers, training also takes the model's decisions whose chance of error is under this.
    #: None is what the strategy declares if mentions are given, and otherwise 0.
    trust: float | None = bounded(None, ge=0, le=1)
    #: The share of the simulated annotator's decisions that are wrong.
    mistake_rate: float = bounded(0.0, ge=0, le=1)
    prices: Prices = field(default_factory=Prices)
    #: A strategy of your own, as "module.function". It takes the place of ``strategy``.
    strategy_target: str | None = None
    #: Train each round from the starting weights, so that nothing lingers of an undone answer.
    restart: bool = False
    #: More steps a round for each labelled mention, up to this many in all.
    steps_per_mention: float = bounded(0.0, ge=0)
    most_steps: int | None = bounded(None, gt=0)
    #: Tune thresholds on the dev split, whose labels nobody has paid for.
    tune_on_dev: bool = True
    #: Raw text and whole documents go to the editor, in passages of about this many tokens, in place of questions.
    editor: bool = False
    passage_tokens: int = bounded(400, gt=0)
    #: Carry each correction on to later copies of the same words.
    suggestions: bool = True
    #: auto reads this many tokens of a document before it opens another.
    visit_tokens: int = bounded(800, gt=0)
    #: And then asks about all later copies of this many of its terms.
    copies_tasks: int = bounded(0, ge=0)
    #: The share of the model's errors that the simulated annotator overlooks in the editor.
    overlook_rate: float = bounded(0.0, ge=0, le=1)

    @property
    def name(self) -> str:
        return self.strategy_target or self.strategy


#: How the annotation page asks and learns. ``active=page`` gives a simulation the same.
PAGE = ActiveSettings(
    "auto",
    mentions="predicted",
    seed_pairs=0,
    budget=None,
    steps_per_round=40,
    restart=True,
    steps_per_mention=0.125,
    most_steps=2000,
    tune_on_dev=False,
    editor=True,
)
