"""The page's retraining after a day of labels."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace

from benchmarks.common import seconds
from corefnet.active.learner import PAGE_OPTIMISER, Learner
from corefnet.active.settings import PAGE
from corefnet.corpus import named
from corefnet.document.windows import opening
from corefnet.locations import cache_folder
from corefnet.model.saving import load_model
from corefnet.simulation.annotator import simulated_session
from corefnet.training.data import CorefDataModule
from corefnet.training.module import CorefModule


def retraining(options: Namespace) -> Iterator[str]:
    """The encoder's features are cached, as they are on the page once a document has been shown."""
    pool = [opening(document, 3000) for document in named.craft().train]
    session, annotator = simulated_session(pool, replace(PAGE, round_minutes=480), 0, keeps_singletons=False)
    model = load_model("en").to(options.device)
    model.embedder.cache = cache_folder() / "features"
    model.count_copies()
    learner = Learner(CorefModule.of(model, PAGE_OPTIMISER, keep_latest=True), CorefDataModule(model, []), PAGE)
    session.rescore(learner.score(session.pool.unfinished()))
    session.ask_round(annotator)
    spent = seconds(lambda: learner.learn(session.pool))
    yield f"after {session.totals.minutes:.0f} modelled minutes on CRAFT: {spent:.0f} s (target: 120)"
