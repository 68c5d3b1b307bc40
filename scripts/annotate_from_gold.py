"""Annotate OntoGUM's training texts through the HTTP API from gold labels, and score the model on its test split."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.annotator import Annotator, server

from corefnet import Resolver
from corefnet.corpus import named, write_documents
from corefnet.locations import cache_folder
from corefnet.metrics import score_documents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a run of experiment=ranking_litbank")
    parser.add_argument("--answers", type=int, nargs="+", default=[500, 2000], help="when to score")
    parser.add_argument("--retrain-every", type=int, default=250)
    options = parser.parse_args()
    gum, features = named.ontogum(), cache_folder() / "features"

    def score(project: Path, answers: int) -> None:
        resolver = Resolver.load(project, precision="float32")
        resolver.model.embedder.cache = features
        found, given = (
            score_documents(gum.test, resolver.resolve(gum.test, gold_mentions=gold), False)["conll_f1"]
            for gold in (False, True)
        )
        print(
            f"{answers} answers: test CoNLL F1 {found:.2f} with predicted mentions, {given:.2f} with gold", flush=True
        )

    with tempfile.TemporaryDirectory() as folder:
        project, texts = Path(folder, "project"), Path(folder, "texts.jsonl")
        write_documents([document.unlabelled() for document in gum.train], texts)
        # The script waits for each retraining, as a person at 16 seconds an answer would never have to.
        arguments = "--texts", texts, "--model", options.model, "--singletons", "drop", "--retrain-every", 0
        with server(project, *arguments) as client:
            features.mkdir(parents=True, exist_ok=True)
            (project / "cache").symlink_to(features)
            score(project, 0)
            annotator = Annotator(client, {document.id: document for document in gum.train})
            annotator.look()
            for answers in range(1, max(options.answers) + 1):
                annotator.answer()
                if answers % options.retrain_every == 0 or answers in options.answers:
                    annotator.retrain()
                if answers in options.answers:
                    score(project, answers)


if __name__ == "__main__":
    main()
