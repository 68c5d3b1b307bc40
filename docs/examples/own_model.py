"""A ranking model that follows each mention's best antecedent, and ignores the rest of that entity.

corefnet train model=ranking +model._target_=own_model.BestFirst
"""

from corefnet.model.base import Calibration, Scores
from corefnet.model.decoding import follow_best_antecedents
from corefnet.model.ranking import RankingModel


class BestFirst(RankingModel):
    kind = "best_first"

    def group(self, scores: Scores, calibration: Calibration) -> list[int]:
        logits = scores.links.clone().fill_diagonal_(calibration.threshold)
        return follow_best_antecedents(logits).tolist()
