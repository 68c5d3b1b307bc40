"""The commands that made the stored files, and what the present code reads in them."""

from corefnet import Resolver
from corefnet.annotation.project import Project
from corefnet.corpus.jsonl import to_record
from corefnet.model.saving import plain
from tests.helpers import story

COMMON = (
    *("data=files", "data.train=documents.jsonl", "embeddings=corpus", "embeddings.dimensions=4"),
    *("model.hidden_size=4", "trainer.accelerator=cpu", "trainer.enable_progress_bar=false"),
)
_ACTIVE = ("active.seed_pairs=10", "active.round_size=5", "active.budget=10", "active.seed_steps=2")
TRAIN = (*COMMON, *_ACTIVE, "active=auto", "output_dir=matrix")
STUDY = (*COMMON, *_ACTIVE, "strategies=[passage]", "seeds=[0]", "epochs=1", "output_dir=study")


def observed(folder):
    document, scores = story(), {}
    pairs = [(document.mention(document.mentions[0]), document.mention(span)) for span in document.mentions[1:]]
    for name in ("matrix/model", "matrix/last.ckpt", "project"):
        resolver = Resolver.load(folder / name, "cpu")
        scores[name] = [resolver.score_pair(document, *pair) for pair in pairs]
    with Project(folder / "project") as project:
        log = [f"{each.author} {each.time} {each.seconds} {each.action.kind}" for each in project.entries]
        labels = {name: str(to_record(known.document)) for name, known in project.pool.labels.items()}
        return plain({"scores": scores, "log": log, "labels": labels, "test": list(project.pool.test_documents())})
