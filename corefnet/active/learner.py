"""Labels in, model out: what each round trains on, from which weights, and for how long."""

from corefnet.active.completion import with_sure_labels
from corefnet.active.pool import Pool
from corefnet.active.scores import DocumentScores, ScoredDocument, score_document
from corefnet.active.settings import ActiveSettings
from corefnet.document import Document
from corefnet.document.closure import linked_clusters
from corefnet.metrics.counts import report, total
from corefnet.model.openings import labelled_part
from corefnet.training.data import CorefDataModule
from corefnet.training.fitting import fit, make_trainer
from corefnet.training.module import CorefModule, OptimiserSettings, copy_of_weights

#: That of the annotation page, and of ``active=page``.
PAGE_OPTIMISER = OptimiserSettings(1e-3, weight_decay=0.01, warmup_steps=10, final_share=0.3, habit_rate=20.0)
#: The share of a round's steps after which its model is tried on the documents that it has not seen yet.
_TRIAL_SHARE = 0.6
#: A model is worse if it loses by this many points, over the square root of the mentions that it was tried on.
_MARGIN, _LEAST_MENTIONS = 80.0, 30


def _unseen(pool: Pool) -> list[Document]:
    """The latest documents that were first read in this round: at most a third of all that have labels."""
    begun = {event.document: round for round, event in reversed(pool.log)}
    labelled = {each.id for each in pool.labelled()}
    fresh = [name for name, round in begun.items() if round == pool.log[-1].round and name in labelled]
    return [pool.labels[name].document for name in fresh if pool.labels[name].edited.read][: len(labelled) // 3]


class Learner:
    """A round is one epoch of ``module`` on ``data``. A restart goes back to the weights that the module has now."""

    def __init__(self, module: CorefModule, data: CorefDataModule, settings: ActiveSettings) -> None:
        self.module, self.data, self.settings = module, data, settings
        module.partial, module.tunes, data.restarts = True, settings.tune_on_dev, settings.restart
        if settings.restart:
            module.restart_every_epoch()
        data.trims = settings.editor
        #: Whether the latest round's model was put into use.
        self.is_kept = True

    def score(self, documents: list[Document]) -> dict[str, DocumentScores]:
        with self.module.averaged() as model:
            examples = self.data.examples(documents)
            return {each.document.id: score_document(model, each, self.settings.mentions) for each in examples}

    def prepare(self, pool: Pool, round: int, trust: float = 0.0) -> None:
        """Set up the next epoch. The seed's, in round 0, is the same for every strategy."""
        settings, documents = self.settings, pool.labelled()
        steps = settings.steps_per_round if round else settings.seed_steps
        steps += int(settings.steps_per_mention * sum(len(document.mentions) for document in documents))
        unfinished = [each for each in documents if not each.is_annotated] if trust and round else []
        scored = {name: ScoredDocument(scores, pool.labels[name]) for name, scores in self.score(unfinished).items()}
        documents = [with_sure_labels(scored[each.id], trust) if each.id in scored else each for each in documents]
        self.data.set_labelled(documents)
        self.data.steps = min(steps, settings.most_steps or steps)
        self._plan_trial(_unseen(pool) if settings.editor and round else [], self.data.steps)

    def _plan_trial(self, held: list[Document], steps: int) -> None:
        """Keep the newest labels back for a while, and stay with the present model if the new one reads them worse."""
        mentions, trial = sum(len(each.mentions) for each in held), max(int(_TRIAL_SHARE * steps), 1)
        self.is_kept, self.module.after_step, self.data.held, self.data.steps_without_held = True, None, (), 0
        if mentions < _LEAST_MENTIONS:
            return
        self.data.held, self.data.steps_without_held = {each.id for each in held}, trial
        with self.module.averaged() as model:
            present, least = copy_of_weights(model), self._conll_f1(held) - _MARGIN / mentions**0.5

        def after_step(step: int) -> None:
            if step == trial:
                with self.module.averaged():
                    self.is_kept = self._conll_f1(held) >= least
            if step == steps and not self.is_kept:
                self.module.model.load_state_dict(present, strict=False)
                self.module.average.values = {}

        self.module.after_step = after_step

    def _conll_f1(self, documents: list[Document]) -> float:
        model = self.module.model
        parts = [labelled_part(model, example) for example in self.data.examples(documents)]
        pairs = ((linked_clusters(each.document), model.decode(model(each, model.sources[0]))) for each in parts)
        return float(report(total(pairs, model.schemes[model.default_scheme].keeps_singletons))["conll_f1"])

    def learn(self, pool: Pool) -> None:
        """Run a round's epoch too, where no Trainer is running."""
        trainer = make_trainer(max_epochs=1)
        self.prepare(pool, round=1)
        fit(trainer, self.module, self.data)
        self.module.kept_model().to(trainer.strategy.root_device)
