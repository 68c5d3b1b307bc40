"""Labels in, model out: what each round trains on, from which weights, and for how long."""

from corefnet.active.completion import with_sure_labels
from corefnet.active.pool import Pool
from corefnet.active.scores import DocumentScores, ScoredDocument, score_document
from corefnet.active.settings import ActiveSettings
from corefnet.document import Document
from corefnet.training.data import CorefDataModule
from corefnet.training.fitting import fit, make_trainer
from corefnet.training.module import CorefModule, OptimiserSettings

#: That of the annotation page, and of ``active=page``.
PAGE_OPTIMISER = OptimiserSettings(weight_decay=0.01, warmup_steps=10, final_share=0.3)


class Learner:
    """A round is one epoch of ``module`` on ``data``. A restart goes back to the weights that the module has now."""

    def __init__(self, module: CorefModule, data: CorefDataModule, settings: ActiveSettings) -> None:
        self.module, self.data, self.settings = module, data, settings
        module.partial, module.tunes, data.restarts = True, settings.tune_on_dev, settings.restart
        if settings.restart:
            module.restart_every_epoch()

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

    def learn(self, pool: Pool) -> None:
        """Run a round's epoch too, where no Trainer is running."""
        self.prepare(pool, round=1)
        trainer = make_trainer(max_epochs=1)
        fit(trainer, self.module, self.data)
        self.module.kept_model().to(trainer.strategy.root_device)
