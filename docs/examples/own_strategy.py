"""A strategy that asks about the pronouns whose antecedent the model is least sure of.

corefnet train +active.strategy_target=own_strategy.select
"""

from corefnet.active.strategies import ScoredPool, gives
from corefnet.active.tasks import MentionTask, Task
from corefnet.language.english import is_pronoun


@gives("mention")
def select(pool: ScoredPool, count: int) -> list[Task]:
    candidates = []
    for scored in pool.scored:
        document = scored.labels.document
        doubts = scored.error_chances.tolist()
        for span, is_open, doubt in zip(scored.scores.spans, scored.open_mentions.tolist(), doubts, strict=True):
            if is_open:
                task = MentionTask(document.id, span, scored.proposal(span))
                candidates.append(((is_pronoun(document.words(span)), doubt), task))
    candidates.sort(key=lambda candidate: candidate[0], reverse=True)
    return [task for _, task in candidates[:count]]
